package io.tailrace.source.postgres;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.ServerLimit;
import io.tailrace.core.selection.NamePattern;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.postgres.ServerLimits;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.config.PostgresSettings;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.ddl.watch.CrashGuard;
import io.tailrace.source.postgres.ddl.watch.WarningLog;
import io.tailrace.source.postgres.jdbc.ConnectionGroup;
import io.tailrace.source.postgres.snapshot.ExportedSnapshot;
import io.tailrace.source.postgres.stream.ReplicationSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/**
 * PostgreSQL as a {@link Source}: one {@link ReplicationSession} at a time, and snapshots beside
 * it.
 */
final class PostgresSource implements Source {
  /** Keeps the slot advancing, and the target's freshness known, while others' tables change. */
  private static final Duration HEARTBEAT = Duration.ofSeconds(1);

  private final PostgresSettings settings;
  private final SourceMetrics metrics;
  private final WarningLog warnings = new WarningLog();
  private final CrashGuard crashes = new CrashGuard();

  /** These outlast a reconnect of the stream, so that it does not cost a copy. */
  private final ConnectionGroup copyConnections;

  private volatile @Nullable ReplicationSession session;
  private volatile boolean closed;

  PostgresSource(PostgresSettings settings, SourceMetrics metrics) {
    this.settings = settings;
    this.metrics = metrics;
    this.copyConnections =
        new ConnectionGroup(settings.url(), "tailrace copy " + settings.catalog().slot());
  }

  @Override
  public Identity identity() {
    return new Identity("postgresql", settings.url().database(), settings.url().toString());
  }

  @Override
  public Origin open(@Nullable SourceOffset from) throws SQLException {
    return from == null ? attach().openFirst() : attach().resume(from);
  }

  @Override
  public Origin startOver() throws SQLException {
    return attach().openAfresh();
  }

  private ReplicationSession attach() throws SQLException {
    ReplicationSession next = new ReplicationSession(settings, metrics, warnings, crashes);
    session = next;
    if (closed) {
      next.close();
    }
    next.connect();
    return next;
  }

  @Override
  public Duration read(Feed feed) throws SQLException {
    return attached().read(feed);
  }

  @Override
  public Snapshot snapshot(Set<String> tables) throws SQLException {
    ReplicationSession current = attached();
    try (Connection replication = current.openReplication()) {
      return ExportedSnapshot.take(replication, copyConnections, current.catalog(), tables);
    }
  }

  @Override
  public Position head() throws SQLException {
    return attached().head();
  }

  @Override
  public boolean hasConfirmedPosition() {
    return requireNonNull(session).hasConfirmedPosition();
  }

  @Override
  public boolean canKeepStreaming(String stored, Table now) {
    return requireNonNull(session).catalog().canKeepStreaming(stored, now);
  }

  @Override
  public Optional<String> routingRoot(String fingerprint) {
    return SchemaTracker.routingRoot(fingerprint);
  }

  @Override
  public boolean isNamedBy(Table table, NamePattern pattern) {
    return requireNonNull(session).catalog().isNamedBy(table, pattern);
  }

  @Override
  public boolean awaitsDrop(String table) {
    return requireNonNull(session).wasDropped(table);
  }

  @Override
  public Duration heartbeatInterval() {
    return HEARTBEAT;
  }

  @Override
  public void acknowledge(SourceOffset stored) throws SQLException {
    ReplicationSession current = session;
    if (current != null) {
      current.acknowledge(stored);
    }
  }

  @Override
  public boolean isTransient(SQLException failure) {
    // The driver's own word for a stream or a COPY that the connection took with it.
    boolean cutOff =
        SqlStates.is(failure, "55000")
            && failure instanceof PSQLException driver
            && driver.getServerErrorMessage() == null;
    return cutOff || SqlStates.isTransient(failure);
  }

  @Override
  public Optional<ServerLimit> limit(SQLException failure) {
    return ServerLimits.of(failure);
  }

  private ReplicationSession attached() throws SQLException {
    ReplicationSession current = session;
    if (current == null) {
      throw ConnectionGroup.disconnected();
    }
    return current;
  }

  @Override
  public void disconnect() {
    ReplicationSession current = session;
    if (current != null) {
      current.close();
    }
  }

  @Override
  public void close() {
    closed = true;
    copyConnections.end();
    disconnect();
  }
}
