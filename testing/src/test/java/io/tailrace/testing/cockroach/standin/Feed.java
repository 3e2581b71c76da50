package io.tailrace.testing.cockroach.standin;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A running feed that takes every liberty a changefeed may take: it orders first deliveries per key
 * only, repeats old ones, sends marks late and among rows above them, and breaks off.
 */
final class Feed implements Result.Rows {
  private static final int ROUND_MILLIS = 50;
  private static final int ROUNDS_PER_BREAK = 60;

  private final Cluster cluster;
  private final Database database;
  private final Predicate<Event> watched;
  private final FeedMessages messages;
  private final Random random;
  private final Deque<List<@Nullable String>> ready = new ArrayDeque<>();
  private final List<Event.Write> sent = new ArrayList<>();

  /** The index in the database's history of the first event not yet looked at. */
  private int unread;

  private final BigDecimal cursor;

  /** Everything up to this time has been queued; marks lag behind it. */
  private BigDecimal complete;

  private Event.@Nullable Failure failure;

  Feed(
      Cluster cluster,
      Database database,
      Predicate<Event> watched,
      BigDecimal cursor,
      FeedMessages messages) {
    this.cluster = cluster;
    this.database = database;
    this.watched = watched;
    this.cursor = cursor;
    this.messages = messages;
    complete = cursor;
    random = new Random(cluster.seed * 31 + cluster.nextOid());
  }

  @Override
  public boolean waits() {
    return ready.isEmpty();
  }

  @Override
  public List<@Nullable String> next() throws IOException, InterruptedException {
    while (ready.isEmpty()) {
      if (failure != null) {
        throw new SqlError(SqlError.UNCATEGORIZED, failure.message());
      }
      Thread.sleep(ROUND_MILLIS);
      round();
    }
    // Thinned by the backlog, so that a feed of any length breaks about as often as a short one.
    if (random.nextInt(ROUNDS_PER_BREAK * (1 + ready.size() * 10)) == 0) {
      breakOff();
    }
    return ready.remove();
  }

  private void breakOff() throws IOException {
    switch (random.nextInt(3)) {
      case 0 -> throw new SqlError("57P01", "server is shutting down");
      case 1 -> throw new SqlError("40001", "restart transaction");
      default -> throw new IOException("the stand-in drops the connection");
    }
  }

  private void round() {
    BigDecimal earlier = complete;
    List<Event.Write> writes = readHistory();
    int lateMarkAt = random.nextInt(writes.size() + 1);
    List<Event.Write> shuffled = shuffledPerKey(writes);
    for (int i = 0; i < shuffled.size(); i++) {
      if (i == lateMarkAt && earlier.compareTo(cursor) > 0) {
        ready.add(messages.resolved(earlier));
      }
      sent.add(shuffled.get(i));
      ready.add(messages.change(shuffled.get(i)));
      if (random.nextInt(4) == 0) {
        int back = random.nextInt(Math.min(sent.size(), 50));
        ready.add(messages.change(sent.get(sent.size() - 1 - back)));
      }
    }
    if (failure == null && random.nextInt(3) > 0) {
      boolean partial = !writes.isEmpty() && random.nextBoolean();
      ready.add(
          messages.resolved(partial ? writes.get(random.nextInt(writes.size())).time() : complete));
    }
  }

  private List<Event.Write> readHistory() {
    List<Event.Write> writes = new ArrayList<>();
    cluster.lock.lock();
    try {
      while (unread < database.history.size() && failure == null) {
        Event event = database.history.get(unread++);
        if (event.time().compareTo(cursor) <= 0 || !watched.test(event)) {
          continue;
        }
        if (event instanceof Event.Write write) {
          writes.add(write);
        } else {
          failure = (Event.Failure) event;
        }
      }
      complete = cluster.tick();
    } finally {
      cluster.lock.unlock();
    }
    return writes;
  }

  private List<Event.Write> shuffledPerKey(List<Event.Write> writes) {
    Map<List<Object>, Deque<Event.Write>> byKey = new LinkedHashMap<>();
    List<Deque<Event.Write>> turns = new ArrayList<>();
    for (Event.Write write : writes) {
      List<Object> key = new ArrayList<>(List.of(write.table()));
      write.shape().key().forEach(part -> key.add(write.key().getOrDefault(part.column(), "")));
      Deque<Event.Write> versions = byKey.computeIfAbsent(key, unused -> new ArrayDeque<>());
      versions.add(write);
      turns.add(versions);
    }
    Collections.shuffle(turns, random);
    return turns.stream().map(Deque::remove).toList();
  }
}
