package io.tailrace.sink.postgres.write;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.sink.postgres.table.SourceRules;
import io.tailrace.sink.postgres.table.TargetTable;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies a stretch of changes: merged if the target takes them so, else in ever smaller parts, and
 * at last in source order. So a collision that only merging caused goes away, and any other error
 * is narrowed down to its change.
 */
final class BatchApplier {
  /** Up to here, source order takes one round trip and beats further halving. */
  private static final int SHORT = 64;

  private final StatementPipeline pipeline;
  private final SourceRules rules;
  private final RefusedRow.Handler refusals;

  /** A change that waits to be written. */
  record PendingChange(
      TargetTable table, TableWriter writer, Change change, @Nullable String position) {}

  BatchApplier(StatementPipeline pipeline, SourceRules rules, RefusedRow.Handler refusals) {
    this.pipeline = pipeline;
    this.rules = rules;
    this.refusals = refusals;
  }

  void apply(List<PendingChange> steps) throws SQLException {
    if (steps.isEmpty() || attempt(steps, () -> merged(steps)) == null) {
      return;
    }
    if (steps.size() > SHORT) {
      apply(steps.subList(0, steps.size() / 2));
      apply(steps.subList(steps.size() / 2, steps.size()));
    } else if (attempt(steps, () -> inOrder(steps)) != null) {
      for (PendingChange step : steps) {
        applyAlone(step);
      }
    }
  }

  private void applyAlone(PendingChange step) throws SQLException {
    List<PendingChange> alone = List.of(step);
    SQLException failure = attempt(alone, () -> inOrder(alone));
    if (failure == null) {
      return;
    }
    for (StatementPipeline.Work detour : step.writer().fallbacks(step.change(), step.position())) {
      if (attempt(alone, detour) == null) {
        return;
      }
    }
    if (rules.liftRefusing(step.table(), failure, statements -> passesAfter(statements, step))) {
      applyAlone(step);
    } else {
      refusals.accept(
          new RefusedRow(
              step.table(),
              step.change(),
              step.position(),
              step.writer().explain(step.change(), failure)));
    }
  }

  private boolean passesAfter(List<String> statements, PendingChange step) throws SQLException {
    boolean passes =
        pipeline.rehearse(
            () -> {
              statements.forEach(pipeline::add);
              inOrder(List.of(step));
            });
    step.writer().discard();
    return passes;
  }

  private @Nullable SQLException attempt(List<PendingChange> steps, StatementPipeline.Work work)
      throws SQLException {
    SQLException failure = pipeline.attempt(work);
    if (failure != null) {
      steps.forEach(step -> step.writer().discard());
    }
    return failure;
  }

  /** Tables with triggers keep source order among themselves; nothing sees that of the others. */
  private static void merged(List<PendingChange> steps) throws SQLException {
    Set<TableWriter> writers = new LinkedHashSet<>();
    PendingChange lastOrdered = null;
    for (PendingChange step : steps) {
      if (step.writer().ordered()) {
        if (lastOrdered != null && !sameStatement(lastOrdered, step)) {
          lastOrdered.writer().drain();
        }
        lastOrdered = step;
      }
      writers.add(step.writer());
      step.writer().add(step.change(), step.position());
    }
    for (TableWriter writer : writers) {
      writer.drain();
    }
  }

  /** A run of inserts or of deletes keeps its order within one statement. */
  private static boolean sameStatement(PendingChange last, PendingChange next) {
    Operation operation = next.change().operation();
    return last.writer() == next.writer()
        && last.change().operation() == operation
        && (operation == Operation.INSERT || operation == Operation.DELETE);
  }

  private static void inOrder(List<PendingChange> steps) throws SQLException {
    for (PendingChange step : steps) {
      step.writer().add(step.change(), step.position());
      step.writer().drain();
    }
  }
}
