package io.tailrace.source.postgres;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.postgres.SlotEpoch;
import io.tailrace.source.postgres.catalog.Catalog;
import io.tailrace.source.postgres.catalog.CrashGuard;
import io.tailrace.source.postgres.catalog.Ledger;
import io.tailrace.source.postgres.catalog.Warnings;
import io.tailrace.source.postgres.slot.Continuity;
import io.tailrace.source.postgres.slot.Head;
import io.tailrace.source.postgres.slot.Lineage;
import io.tailrace.source.postgres.slot.Slot;
import io.tailrace.source.postgres.stream.Link;
import io.tailrace.source.postgres.stream.Overlap;
import io.tailrace.source.postgres.stream.Transactions;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** One connected spell of a source: from taking the slot until a connection fails. */
final class Attachment {
  /** The ledger's position when an offset was made. A database that shows less was restored. */
  static final String LEDGER_NOTE = "ledger";

  private static final Position NOWHERE = Position.address(0);

  private final PostgresSettings settings;
  private final SourceMetrics metrics;
  private final ConnectionGroup connections;
  private final Catalog catalog;
  private Set<String> dropped = Set.of();
  private @Nullable Connected connected;
  private volatile @Nullable Streaming streaming;
  private volatile Position recorded = NOWHERE;
  private volatile boolean closed;
  private Position noted = NOWHERE;

  private record Connected(
      Connection control, Connection replication, Slot slot, Lineage lineage) {}

  /** The stream's probe, copy threads and acknowledgements share {@code control}, in autocommit. */
  private record Streaming(
      String epoch, Connection control, Link link, Overlap overlap, Transactions transactions) {}

  Attachment(
      PostgresSettings settings, SourceMetrics metrics, Warnings warnings, CrashGuard crashes) {
    this.settings = settings;
    this.metrics = metrics;
    this.connections = new ConnectionGroup(settings.url(), "tailrace " + settings.catalog().slot());
    this.catalog = new Catalog(settings.catalog(), connections, warnings, crashes);
  }

  void connect() throws SQLException {
    Connection control = connections.open();
    Optional<String> unfit = ServerChecks.unfit(settings.url(), control);
    if (unfit.isPresent()) {
      throw new ConnectException(unfit.get());
    }
    try (Statement statement = control.createStatement()) {
      // The ledger must be on disk before the slot moves, and need not wait for a standby.
      statement.execute("SET synchronous_commit = local");
    }
    Slot slot = new Slot(settings.catalog().slot(), control);
    slot.requireFree();
    Connection replication = connections.openReplication();
    connected = new Connected(control, replication, slot, Lineage.read(replication));
  }

  /** Without an offset. A slot that is there is kept if the history in it may be wanted. */
  Origin openFirst() throws SQLException {
    Connected to = requireNonNull(connected);
    Optional<Slot.State> state = to.slot().state().filter(Slot.State::usable);
    Optional<Ledger> ledger = catalog.ledger(to.control());
    if (state.isEmpty() || (ledger.isPresent() && settings.copiesAtFirst())) {
      return openAfresh();
    }
    List<Description> tables = catalog.open();
    String epoch = ledger.map(Ledger::epoch).orElseGet(() -> SlotEpoch.fresh(to.slot().name()));
    catalog.record(to.control(), new Ledger(epoch, state.get().confirmed()));
    return stream(epoch, Overlap.none(publication(), state.get().confirmed()), null, tables);
  }

  Origin openAfresh() throws SQLException {
    Connected to = requireNonNull(connected);
    // The publication comes first, because decoding looks it up as of each change.
    List<Description> tables = catalog.open();
    String epoch = SlotEpoch.fresh(to.slot().name());
    // Then the ledger, so that after a crash no older offset is taken to fit the new slot.
    catalog.record(to.control(), new Ledger(epoch, NOWHERE));
    return stream(
        epoch, Overlap.none(publication(), to.slot().recreate(to.replication())), null, tables);
  }

  Origin resume(SourceOffset given) throws SQLException {
    Connected to = requireNonNull(connected);
    Optional<Ledger> ledger = catalog.ledger(to.control());
    SourceOffset later = ledger.flatMap(entry -> entry.successorOf(given)).orElse(null);
    SourceOffset offset = later == null ? given : later;
    Optional<Slot.State> slot = to.slot().state();
    Position position =
        new Continuity(settings.catalog().slot(), offset)
            .resumePoint(to.lineage(), slot, ledger, notedIn(offset));
    recorded = ledger.map(Ledger::acknowledged).orElse(NOWHERE);
    dropped = findDropped(to.control(), offset.streaming().keySet());
    Overlap overlap = Overlap.of(publication(), offset, slot.orElseThrow().confirmed(), position);
    return stream(offset.epoch(), overlap, later, catalog.resume(offset));
  }

  private String publication() {
    return settings.catalog().publication();
  }

  private static Position notedIn(SourceOffset offset) {
    String note = offset.notes().get(LEDGER_NOTE);
    return note == null ? NOWHERE : Position.parse(note);
  }

  private Origin stream(
      String epoch, Overlap overlap, @Nullable SourceOffset later, List<Description> tables)
      throws SQLException {
    Connected to = requireNonNull(connected);
    Link link =
        Link.start(
            to.replication(),
            to.slot(),
            publication(),
            catalog.followsTriggers(),
            overlap.start(),
            metrics,
            connections::end);
    streaming =
        new Streaming(epoch, to.control(), link, overlap, new Transactions(link, catalog, overlap));
    if (closed) {
      link.close();
    }
    return new Origin(
        to.lineage().name(), to.lineage().ancestors(), epoch, overlap.end(), later, tables);
  }

  Duration read(Feed feed) throws SQLException {
    Transactions transactions = requireNonNull(streaming).transactions();
    Duration wait = transactions.read(feed);
    Position inLedger = recorded;
    if (!transactions.isInTransaction() && inLedger.isAfter(noted)) {
      noted = inLedger;
      feed.note(LEDGER_NOTE, inLedger.toString());
    }
    return wait;
  }

  Position head() throws SQLException {
    Streaming current = streaming;
    if (current == null) {
      throw ConnectionGroup.disconnected();
    }
    return Head.mark(current.control());
  }

  boolean hasConfirmedPosition() {
    return requireNonNull(streaming).overlap().isVerified();
  }

  void acknowledge(SourceOffset stored) throws SQLException {
    Streaming current = streaming;
    if (current == null || closed || !current.overlap().isVerified()) {
      return;
    }
    Position position = stored.releasable();
    if (position.isAfter(recorded)
        && catalog.record(current.control(), Ledger.of(current.epoch(), stored))) {
      recorded = position;
    }
    current.link().release(position);
  }

  Catalog catalog() {
    return catalog;
  }

  Connection openReplication() throws SQLException {
    return connections.openReplication();
  }

  boolean wasDropped(String table) {
    return dropped.contains(table);
  }

  private static Set<String> findDropped(Connection connection, Set<String> tables)
      throws SQLException {
    try (PreparedStatement query =
        connection.prepareStatement(
            "SELECT id FROM unnest(?::oid[]) id WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = id)")) {
      query.setObject(1, tables.toArray(String[]::new));
      Set<String> missing = new HashSet<>();
      for (ResultSet rows = query.executeQuery(); rows.next(); ) {
        missing.add(rows.getString(1));
      }
      return missing;
    }
  }

  void close() {
    closed = true;
    connections.end();
    catalog.close();
    Streaming current = streaming;
    if (current != null) {
      current.link().close();
    }
  }
}
