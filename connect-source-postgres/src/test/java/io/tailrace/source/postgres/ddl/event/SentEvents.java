package io.tailrace.source.postgres.ddl.event;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.setup.TriggerInstaller;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** What the triggers of a database send from now on, read from a slot without a connector. */
public final class SentEvents {
  private static final String MESSAGES =
      """
      SELECT xid::text::int8, substr(data, 24) FROM pg_logical_slot_peek_binary_changes(current_database(), NULL, NULL,
        'proto_version', '1', 'publication_names', 'nothing', 'messages', 'true')
      WHERE get_byte(data, 0) = ascii('M') AND length(data) > 23
      """;

  private final TestDatabase database;

  /** A message with the prefix {@code tailrace}. */
  record Sent(long xid, ByteBuffer content) {}

  public SentEvents(TestDatabase database) {
    this.database = database;
    database.execute(
        "CREATE PUBLICATION nothing",
        "SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");
  }

  List<Sent> messages() {
    try (Connection connection = database.connect()) {
      return Queries.list(
          connection, MESSAGES, row -> new Sent(row.getLong(1), ByteBuffer.wrap(row.getBytes(2))));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  public List<DdlEvent> events() {
    return read(messages());
  }

  /** The events that a connector takes from these messages. */
  List<DdlEvent> read(List<Sent> stream) {
    try (Connection connection = database.connect()) {
      SignedMessageReader messages =
          new SignedMessageReader(
              () -> TriggerInstaller.key(connection),
              XidSnapshot.of(connection).next(),
              ServerEncoding.UTF8);
      List<DdlEvent> events = new ArrayList<>();
      long xid = 0;
      for (Sent sent : stream) {
        if (sent.xid() != xid) {
          xid = sent.xid();
          messages.begin(xid);
        }
        messages
            .read("tailrace", sent.content().duplicate())
            .map(DdlEvent::parse)
            .ifPresent(events::add);
      }
      return events;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
