package io.tailrace.source.postgres.stream;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.postgres.SlotEpoch;
import io.tailrace.source.postgres.config.PostgresSettings;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.ddl.watch.CrashGuard;
import io.tailrace.source.postgres.ddl.watch.WarningLog;
import io.tailrace.source.postgres.jdbc.ConnectionGroup;
import io.tailrace.source.postgres.setup.PostgresServerChecks;
import io.tailrace.source.postgres.slot.ContinuityCheck;
import io.tailrace.source.postgres.slot.ReplicationSlot;
import io.tailrace.source.postgres.slot.ServerLineage;
import io.tailrace.source.postgres.slot.SlotCheckpoint;
import io.tailrace.source.postgres.slot.WalHead;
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
public final class ReplicationSession {
  /** The ledger's position when an offset was made. A database that shows less was restored. */
  static final String LEDGER_NOTE = "ledger";

  private static final Position NOWHERE = Position.address(0);

  private final PostgresSettings settings;
  private final SourceMetrics metrics;
  private final ConnectionGroup connections;
  private final SchemaTracker tracker;
  private Set<String> dropped = Set.of();
  private @Nullable Connected connected;
  private volatile @Nullable Streaming streaming;
  private volatile Position recorded = NOWHERE;
  private volatile boolean closed;
  private Position noted = NOWHERE;

  private record Connected(
      Connection control, Connection replication, ReplicationSlot slot, ServerLineage lineage) {}

  /** The stream's probe, copy threads and acknowledgements share {@code control}, in autocommit. */
  private record Streaming(
      String epoch,
      Connection control,
      ReplicationStream link,
      RestoreDetector overlap,
      TransactionReader transactions) {}

  public ReplicationSession(
      PostgresSettings settings, SourceMetrics metrics, WarningLog warnings, CrashGuard crashes) {
    this.settings = settings;
    this.metrics = metrics;
    this.connections = new ConnectionGroup(settings.url(), "tailrace " + settings.catalog().slot());
    this.tracker = new SchemaTracker(settings.catalog(), connections, warnings, crashes);
  }

  public void connect() throws SQLException {
    Connection control = connections.open();
    Optional<String> unfit = PostgresServerChecks.unfit(settings.url(), control);
    if (unfit.isPresent()) {
      throw new ConnectException(unfit.get());
    }
    try (Statement statement = control.createStatement()) {
      // The ledger must be on disk before the slot moves, and need not wait for a standby.
      statement.execute("SET synchronous_commit = local");
    }
    ReplicationSlot slot = new ReplicationSlot(settings.catalog().slot(), control);
    slot.requireFree();
    Connection replication = connections.openReplication();
    connected = new Connected(control, replication, slot, ServerLineage.read(replication));
  }

  /** Without an offset. A slot that is there is kept if the history in it may be wanted. */
  public Origin openFirst() throws SQLException {
    Connected to = requireNonNull(connected);
    Optional<ReplicationSlot.State> state = to.slot().state().filter(ReplicationSlot.State::usable);
    Optional<SlotCheckpoint> ledger = tracker.checkpoint(to.control());
    if (state.isEmpty() || (ledger.isPresent() && settings.copiesAtFirst())) {
      return openAfresh();
    }
    List<Description> tables = tracker.open();
    String epoch =
        ledger.map(SlotCheckpoint::epoch).orElseGet(() -> SlotEpoch.fresh(to.slot().name()));
    tracker.record(to.control(), new SlotCheckpoint(epoch, state.get().confirmed()));
    return stream(
        epoch, RestoreDetector.none(publication(), state.get().confirmed()), null, tables);
  }

  public Origin openAfresh() throws SQLException {
    Connected to = requireNonNull(connected);
    // The publication comes first, because decoding looks it up as of each change.
    List<Description> tables = tracker.open();
    String epoch = SlotEpoch.fresh(to.slot().name());
    // Then the ledger, so that after a crash no older offset is taken to fit the new slot.
    tracker.record(to.control(), new SlotCheckpoint(epoch, NOWHERE));
    return stream(
        epoch,
        RestoreDetector.none(publication(), to.slot().recreate(to.replication())),
        null,
        tables);
  }

  public Origin resume(SourceOffset given) throws SQLException {
    Connected to = requireNonNull(connected);
    Optional<SlotCheckpoint> ledger = tracker.checkpoint(to.control());
    SourceOffset later = ledger.flatMap(entry -> entry.successorOf(given)).orElse(null);
    SourceOffset offset = later == null ? given : later;
    Optional<ReplicationSlot.State> slot = to.slot().state();
    Position position =
        new ContinuityCheck(settings.catalog().slot(), offset)
            .resumePoint(to.lineage(), slot, ledger, notedIn(offset));
    recorded = ledger.map(SlotCheckpoint::acknowledged).orElse(NOWHERE);
    dropped = findDropped(to.control(), offset.streaming().keySet());
    RestoreDetector restores =
        RestoreDetector.of(publication(), offset, slot.orElseThrow().confirmed(), position);
    return stream(offset.epoch(), restores, later, tracker.resume(offset));
  }

  private String publication() {
    return settings.catalog().publication();
  }

  private static Position notedIn(SourceOffset offset) {
    String note = offset.notes().get(LEDGER_NOTE);
    return note == null ? NOWHERE : Position.parse(note);
  }

  private Origin stream(
      String epoch,
      RestoreDetector restores,
      @Nullable SourceOffset later,
      List<Description> tables)
      throws SQLException {
    Connected to = requireNonNull(connected);
    ReplicationStream link =
        ReplicationStream.start(
            to.replication(),
            to.slot(),
            publication(),
            tracker.followsTriggers(),
            restores.start(),
            metrics,
            connections::end);
    streaming =
        new Streaming(
            epoch, to.control(), link, restores, new TransactionReader(link, tracker, restores));
    if (closed) {
      link.close();
    }
    return new Origin(
        to.lineage().name(), to.lineage().ancestors(), epoch, restores.end(), later, tables);
  }

  public Duration read(Feed feed) throws SQLException {
    TransactionReader transactions = requireNonNull(streaming).transactions();
    Duration wait = transactions.read(feed);
    Position inLedger = recorded;
    if (!transactions.isInTransaction() && inLedger.isAfter(noted)) {
      noted = inLedger;
      feed.note(LEDGER_NOTE, inLedger.toString());
    }
    return wait;
  }

  public Position head() throws SQLException {
    Streaming current = streaming;
    if (current == null) {
      throw ConnectionGroup.disconnected();
    }
    return WalHead.mark(current.control());
  }

  public boolean hasConfirmedPosition() {
    return requireNonNull(streaming).overlap().isVerified();
  }

  public void acknowledge(SourceOffset stored) throws SQLException {
    Streaming current = streaming;
    if (current == null || closed || !current.overlap().isVerified()) {
      return;
    }
    Position position = stored.releasable();
    if (position.isAfter(recorded)
        && tracker.record(current.control(), SlotCheckpoint.of(current.epoch(), stored))) {
      recorded = position;
    }
    current.link().release(position);
  }

  public SchemaTracker catalog() {
    return tracker;
  }

  public Connection openReplication() throws SQLException {
    return connections.openReplication();
  }

  public boolean wasDropped(String table) {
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

  public void close() {
    closed = true;
    connections.end();
    tracker.close();
    Streaming current = streaming;
    if (current != null) {
      current.link().close();
    }
  }
}
