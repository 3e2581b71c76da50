package io.tailrace.sink.postgres.debezium;

import static java.util.Objects.requireNonNull;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.debezium.decode.DebeziumRecords;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Keeps each partition's applied offset in the target, in the transaction of its rows. The consumer
 * group decides where reading resumes. These offsets detect records that come a second time, after
 * a crash or from a task that has lost its partition, and records that have not come at all.
 */
public final class EventOffsets {
  private static final String PARTITIONS =
      "(topic, partition) IN (SELECT * FROM unnest(?::text[], ?::int[]))";

  private final Connection connection;
  private final String connector;
  private final Map<TopicPartition, Applied> applied = new HashMap<>();

  /** {@code newest} is the latest timestamp of the records before {@code next}. */
  private record Applied(long next, long newest) {}

  public EventOffsets(Connection connection, String connector) {
    this.connection = connection;
    this.connector = connector;
  }

  /**
   * Lets the records of these partitions be applied again; of all partitions, if none is given.
   * Returns those of the given topics that hold events.
   */
  public Set<String> reset(Collection<TopicPartition> partitions) throws SQLException {
    List<TopicPartition> all = List.copyOf(partitions);
    Queries.execute(
        connection,
        "UPDATE tailrace.event_offsets SET next_offset = 0 WHERE connector = ? AND (? OR "
            + PARTITIONS
            + ")",
        connector,
        all.isEmpty(),
        topics(all),
        numbers(all));
    return new HashSet<>(
        Queries.texts(
            connection,
            "SELECT topic FROM tailrace.event_offsets WHERE connector = ? AND topic = ANY (?)",
            connector,
            topics(all)));
  }

  /** Begins a transaction: locks the rows of the partitions, given the first record of each. */
  void lock(Map<TopicPartition, SinkRecord> firsts) throws SQLException {
    applied.clear();
    read(List.copyOf(firsts.keySet()));
    for (Map.Entry<TopicPartition, SinkRecord> first : firsts.entrySet()) {
      if (!applied.containsKey(first.getKey())) {
        register(first.getKey(), first.getValue());
      }
    }
  }

  /**
   * Where the partition must be read again from, if the consumer has not covered all offsets
   * between the target's and this record: the target may have been restored.
   */
  OptionalLong rewind(EventDelivery delivery) {
    long next = requireNonNull(applied.get(delivery.partition())).next();
    return next > 0 && delivery.from() > next ? OptionalLong.of(next) : OptionalLong.empty();
  }

  /** Throws if Kafka has deleted records between the target's offset and this one. */
  void requireNoLoss(EventDelivery delivery) throws SQLException {
    long next = requireNonNull(applied.get(delivery.partition())).next();
    long kept = Math.min(delivery.logStart(), delivery.offset());
    if (next > 0 && kept - next > EventDelivery.MARKERS) {
      throw new SQLException(
          "The offsets %d to %d of %s have expired unread, so the table %s may lack changes. Stop the sink, and set its offset there to %d through Connect's REST API; then empty the table, resume the sink, and have the source copy it again."
              .formatted(
                  next,
                  kept - 1,
                  delivery.partition(),
                  DebeziumRecords.table(delivery.record()).label(),
                  kept));
    }
  }

  /** Moves past a record, and returns whether it is new. */
  boolean advance(TopicPartition partition, SinkRecord record) {
    Applied before = requireNonNull(applied.get(partition));
    long time = time(record);
    // A topic that was deleted and made again repeats offsets, but not times.
    if (record.originalKafkaOffset() < before.next() && time <= before.newest()) {
      return false;
    }
    applied.put(
        partition, new Applied(record.originalKafkaOffset() + 1, Math.max(time, before.newest())));
    return true;
  }

  /**
   * Throws unless a truncate has a place in the order of its topic. A task cannot ask Kafka how
   * many partitions there are, so it goes by its own and by those that any task has written from.
   * Should another turn up with earlier records, {@link #register} throws.
   */
  void admitTruncate(TopicPartition partition, SinkRecord truncate, Set<TopicPartition> assigned)
      throws SQLException {
    String topic = partition.topic();
    lockTopic(topic);
    if (partition.partition() > 0
        || assigned.stream().anyMatch(own -> own.topic().equals(topic) && own.partition() > 0)
        || Queries.holds(
            connection,
            "SELECT partition > 0 FROM tailrace.event_offsets WHERE connector = ? AND topic = ?",
            connector,
            topic)) {
      throw new SQLException(
          "The truncate of %s at offset %d of %s has no place among the changes in the topic's other partitions. Delete the truncated rows by hand, and move the sink's offset past this record. %s"
              .formatted(
                  DebeziumRecords.table(truncate).label(),
                  truncate.originalKafkaOffset(),
                  partition,
                  truncateRemedy(topic)));
    }
    Queries.execute(
        connection,
        "UPDATE tailrace.event_offsets SET truncated = ? WHERE connector = ? AND topic = ?",
        time(truncate),
        connector,
        topic);
  }

  void save() throws SQLException {
    List<TopicPartition> all = List.copyOf(applied.keySet());
    List<Applied> reached = all.stream().map(applied::get).toList();
    Queries.execute(
        connection,
        """
        UPDATE tailrace.event_offsets o SET next_offset = v.next, newest = v.newest
        FROM unnest(?::text[], ?::int[], ?::bigint[], ?::bigint[]) v(topic, partition, next, newest)
        WHERE (o.connector, o.topic, o.partition) = (?, v.topic, v.partition)
        """,
        topics(all),
        numbers(all),
        reached.stream().mapToLong(Applied::next).toArray(),
        reached.stream().mapToLong(Applied::newest).toArray(),
        connector);
  }

  private void read(List<TopicPartition> partitions) throws SQLException {
    Queries.list(
            connection,
            "SELECT topic, partition, next_offset, newest FROM tailrace.event_offsets WHERE connector = ? AND "
                + PARTITIONS
                + " ORDER BY 1, 2 FOR UPDATE",
            row ->
                Map.entry(
                    new TopicPartition(row.getString(1), row.getInt(2)),
                    new Applied(row.getLong(3), row.getLong(4))),
            connector,
            topics(partitions),
            numbers(partitions))
        .forEach(found -> applied.put(found.getKey(), found.getValue()));
  }

  private void register(TopicPartition partition, SinkRecord first) throws SQLException {
    String topic = partition.topic();
    lockTopic(topic);
    if (Queries.holds(
        connection,
        "SELECT truncated >= ? FROM tailrace.event_offsets"
            + " WHERE connector = ? AND topic = ? AND partition <> ?",
        time(first),
        connector,
        topic,
        partition.partition())) {
      throw new SQLException(
          "A truncate from partition 0 of topic %s has been applied, but partition %d has changes from before it. %s"
              .formatted(topic, partition.partition(), truncateRemedy(topic)));
    }
    Queries.execute(
        connection,
        "INSERT INTO tailrace.event_offsets VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        connector,
        topic,
        partition.partition());
    // If the offsets of a new connector were set, the topic was then taken for a log.
    Queries.execute(
        connection,
        "DELETE FROM tailrace.progress WHERE log = ? AND progress -> 'runs' = '[]'",
        topic);
    read(List.of(partition));
  }

  /**
   * The remedy. It deletes the old partitions' offsets, which would refuse the next truncate too.
   */
  private String truncateRemedy(String topic) {
    return "For truncates to work, make the topic anew with one partition, empty the table, have the source copy it again, and before restarting the task run: DELETE FROM tailrace.event_offsets WHERE connector = %s AND topic = %s"
        .formatted(Quote.literal(connector), Quote.literal(topic));
  }

  private void lockTopic(String topic) throws SQLException {
    Queries.execute(
        connection, "SELECT pg_advisory_xact_lock(hashtext('tailrace topic'), hashtext(?))", topic);
  }

  private static long time(SinkRecord record) {
    return Objects.requireNonNullElse(record.timestamp(), 0L);
  }

  private static String[] topics(List<TopicPartition> partitions) {
    return partitions.stream().map(TopicPartition::topic).toArray(String[]::new);
  }

  private static int[] numbers(List<TopicPartition> partitions) {
    return partitions.stream().mapToInt(TopicPartition::partition).toArray();
  }
}
