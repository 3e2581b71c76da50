package io.tailrace.source.postgres.describe;

import io.tailrace.core.model.Description;
import io.tailrace.core.selection.RuleMatches;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.SearchPaths;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.jdbc.SqlFiles;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads descriptions from the catalog as a transaction sees it. It waits only a moment for a lock,
 * and keeps none. Losing a race with a schema change is a transient failure.
 */
public record DescriptionReader(CatalogSettings settings, ExpressionAllowlist allowlist) {
  private static final Logger LOG = LoggerFactory.getLogger(DescriptionReader.class);
  private static final String SUPERSEDED = SqlFiles.read(DescriptionReader.class, "superseded");
  private static final int BATCH = 250;

  /** Describes objects from facts that were read elsewhere. */
  public DescriptionSet describe(Collection<String> roots, List<ObjectFacts> facts) {
    return add(new DescriptionSet(settings, allowlist), roots, facts).finish();
  }

  private DescriptionSet add(DescriptionSet to, Collection<String> roots, List<ObjectFacts> facts) {
    RuleMatches matches = settings.selection().matches();
    if (matches.hasRules()) {
      matches.observe(
          facts.stream()
              .filter(one -> one.isTable() || one.isPartitioned())
              .map(ObjectFacts::relation)
              .toList());
    }
    return to.add(roots, facts);
  }

  /** The connection is in a transaction, which is left as it was. */
  public DescriptionSet read(Connection connection, Collection<String> roots) throws SQLException {
    DescriptionSet descriptions = new DescriptionSet(settings, allowlist);
    SearchPaths paths = SearchPaths.read(connection);
    descriptions.keep(SearchPaths.ID, paths);
    Collection<String> next = roots;
    while (!next.isEmpty()) {
      read(connection, next, descriptions);
      next =
          descriptions.called(
              CalleeFinder.of(connection, descriptions.takeCallers(), paths, settings.selection()));
    }
    return descriptions.finish();
  }

  /** The same, without the objects that could only be described in newer names than their own. */
  public List<Description> readCoherent(Connection connection, Collection<String> roots)
      throws SQLException {
    DescriptionSet descriptions = read(connection, roots);
    Set<String> ahead = aheadOf(descriptions, connection);
    descriptions.outlines().values().stream()
        .map(TableOutline::table)
        .filter(table -> ahead.contains(table.id()))
        .forEach(table -> LOG.info("The table {} has changed since the snapshot", table.label()));
    return descriptions.all().stream().filter(one -> !ahead.contains(one.id())).toList();
  }

  /**
   * The ids of the descriptions that may have names from after the snapshot. The server writes
   * expressions, definitions and types with today's names, so after a rename such a text means
   * nothing in the catalog that the snapshot sees, or another column.
   */
  public static Set<String> aheadOf(DescriptionSet descriptions, Connection inSnapshot)
      throws SQLException {
    return descriptions.naming(new HashSet<>(Queries.texts(inSnapshot, SUPERSEDED)));
  }

  private void read(Connection connection, Collection<String> roots, DescriptionSet descriptions)
      throws SQLException {
    for (List<String> batch : Queries.batches(List.copyOf(roots), BATCH)) {
      Queries.executeVerbatim(
          connection,
          """
          SAVEPOINT describing; SET LOCAL lock_timeout = '200ms'; SET LOCAL enable_seqscan = off;
          SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
          SET LOCAL plan_cache_mode = force_generic_plan
          """);
      SQLException failure = null;
      try {
        add(descriptions, batch, ObjectFacts.read(connection, batch));
      } catch (SQLException e) {
        failure = e;
      }
      if (!connection.isClosed()) {
        Queries.executeVerbatim(connection, "ROLLBACK TO describing; RELEASE describing");
      }
      if (failure != null) {
        throw lostRace(connection, failure) ? overtaken(failure) : failure;
      }
    }
  }

  /** Printing an old value with today's catalog can fail in any way, as for a dropped enum's. */
  private static boolean lostRace(Connection connection, SQLException failure) throws SQLException {
    return SqlStates.is(failure, "XX000", "42P01", "42703", "42704", "42883", "3F000")
        || (!SqlStates.isTransient(failure) && !Queries.texts(connection, SUPERSEDED).isEmpty());
  }

  public static SQLException overtaken(@Nullable SQLException cause) {
    return new SQLException("The source's schema changed while it was read", "40001", cause);
  }

  /** Does some work in a transaction that sees one state of the catalog. */
  public static <T> T consistently(Connection connection, Queries.Work<T> work)
      throws SQLException {
    return Queries.inTransaction(
        connection,
        () -> {
          Queries.executeVerbatim(
              connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
          return work.run();
        });
  }
}
