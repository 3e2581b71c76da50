package io.tailrace.sink.postgres.schema.plan;

import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.PendingDdl;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One statement, and what is to happen if the target refuses it. Unless the step says otherwise,
 * the failure is thrown.
 *
 * @param subject the object that it is about, which decides the {@link TouchedTables}
 * @param template a {@link Template} of the statement; empty if there is nothing to do
 * @param writesRows it is DML, which runs under any {@code ddl.mode} and must fire no trigger
 * @param tolerated the SQLSTATEs, or their prefixes, of the failures that are undone and survived
 * @param fallback the template to run after a tolerated failure; may be empty
 * @param pending if not null, any other failure may be quarantined as this
 */
public record DdlStep(
    Node subject,
    String template,
    boolean writesRows,
    List<String> tolerated,
    String fallback,
    @Nullable PendingDdl pending) {
  /** The prefix of every SQLSTATE. */
  static final String ANY_FAILURE = "";

  static DdlStep of(Node subject, String template) {
    return new DdlStep(subject, template, false, List.of(), "", null);
  }

  static DdlStep rows(Node table, String sql) {
    return new DdlStep(table, sql, true, List.of(), "", null);
  }

  DdlStep tolerating(String... states) {
    return new DdlStep(subject, template, writesRows, List.of(states), fallback, pending);
  }

  /** The same step, as one that may fail for any reason. */
  public DdlStep optional() {
    return tolerating(ANY_FAILURE);
  }

  DdlStep orElse(String other) {
    return new DdlStep(subject, template, writesRows, tolerated, other, pending);
  }

  DdlStep quarantinedAs(PendingDdl task) {
    return new DdlStep(subject, template, writesRows, tolerated, fallback, task);
  }

  public boolean tolerates(SchemaException failure) {
    return tolerated.stream().anyMatch(Objects.toString(failure.getSQLState(), "")::startsWith);
  }
}
