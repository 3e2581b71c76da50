package io.tailrace.source.postgres.setup;

import io.tailrace.core.config.Findings;
import io.tailrace.core.runtime.Pool;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import io.tailrace.source.postgres.config.CatalogSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/**
 * What a connector has set up in its database when it connects, and what it found there.
 *
 * @param registered it has an entry in the triggers' registry, and so can store a checkpoint
 * @param triggersWereReporting no command can have gone unreported for lack of triggers
 * @param publicationWasPartial the publication left out changes until it was put back
 */
public record DatabaseSetup(
    CatalogSettings settings,
    TriggerInstaller.Status triggers,
    boolean registered,
    boolean triggersWereReporting,
    boolean publicationWasPartial) {

  /** Checks the selection, installs the triggers, creates the publication and registers. */
  public static DatabaseSetup prepare(
      Pool<Connection> connections, CatalogSettings settings, WarningLog warnings)
      throws SQLException {
    report(
        connections,
        settings,
        connections.use(connection -> check(connection, settings)),
        warnings);
    return connections.use(connection -> install(connection, settings, warnings));
  }

  private static Findings check(Connection connection, CatalogSettings settings)
      throws SQLException {
    new SelectionMatchStore(settings).start(connection);
    Findings findings = new Findings();
    settings.selection().checkExclusions(findings);
    new SelectionChecks(settings, connection, CatalogObject.all(connection), findings)
        .whileRunning();
    return findings;
  }

  private static DatabaseSetup install(
      Connection connection, CatalogSettings settings, WarningLog warnings) throws SQLException {
    boolean wasPartial =
        PublicationOptions.read(connection, settings.publication())
            .filter(PublicationOptions::partial)
            .isPresent();
    TriggerInstaller.Status before = TriggerInstaller.status(connection, settings);
    Optional<String> refusal = TriggerInstaller.ensure(connection, before);
    new PublicationKeeper(settings).create(connection);
    boolean registered = false;
    if (TriggerInstaller.status(connection).installed()) {
      Optional<String> unregistered = ConnectorRegistry.register(connection, settings);
      registered = unregistered.isEmpty();
      refusal = unregistered.isPresent() ? unregistered : refusal;
    }
    TriggerInstaller.Status status = TriggerInstaller.status(connection, settings);
    boolean followed = registered && status.reports();
    TriggerInstaller.warning(
            status, followed, refusal.orElse("a later release has installed its own"))
        .ifPresent(warnings::warn);
    return new DatabaseSetup(
        settings, status, registered, followed && before.reports(), wasPartial);
  }

  /** Logs the warnings among the findings. Errors are thrown, once no table refuses updates. */
  public static void report(
      Pool<Connection> connections,
      CatalogSettings settings,
      Findings findings,
      WarningLog warnings)
      throws SQLException {
    findings.all().stream().filter(it -> !it.error()).forEach(it -> warnings.warn(it.message()));
    if (findings.all().stream().anyMatch(Findings.Finding::error)) {
      connections.run(new PublicationKeeper(settings)::unblock);
    }
    findings.throwErrors();
  }

  /** Whether event triggers report schema changes to this connector. */
  public boolean followsTriggers() {
    return registered && triggers.reports();
  }

  /** Whether a table's rows need no new snapshot, given what the stream has yet to report of it. */
  public boolean canKeepStreaming(TableFingerprint stored, TableFingerprint now) {
    if (stored.traces() == null && publicationWasPartial) {
      return false;
    }
    return triggersWereReporting ? stored.hasScopeOf(now) : stored.doubt(now).isEmpty();
  }
}
