package io.tailrace.sink.postgres.write;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.table.SourceRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies a batch of changes: merged if the target takes them so, else in ever smaller parts, and
 * at last in source order. So a collision that only merging caused goes away, and any other error
 * is narrowed down to its change.
 */
record BatchApplier(StatementPipeline pipeline, SourceRules rules, RefusedRow.Handler refusals) {
  /** Up to here, source order takes one round trip and beats further halving. */
  private static final int SHORT = 64;

  /** A change that waits to be written. */
  record PendingChange(TableWriters.Slot slot, Change change, @Nullable String position) {
    TableWriter writer() {
      return slot.writer();
    }
  }

  void apply(List<PendingChange> batch) throws SQLException {
    List<PendingChange> fitting = new ArrayList<>(batch.size());
    for (PendingChange pending : batch) {
      SQLException misfit = pending.slot().misfit;
      if (misfit == null) {
        fitting.add(pending);
      } else {
        refuse(pending, misfit);
      }
    }
    narrow(fitting);
  }

  private void narrow(List<PendingChange> batch) throws SQLException {
    if (batch.isEmpty() || attempt(batch, () -> merged(batch)) == null) {
      return;
    }
    if (batch.size() > SHORT) {
      narrow(batch.subList(0, batch.size() / 2));
      narrow(batch.subList(batch.size() / 2, batch.size()));
    } else if (attempt(batch, () -> inOrder(batch)) != null) {
      for (PendingChange pending : batch) {
        applyAlone(pending);
      }
    }
  }

  private void applyAlone(PendingChange pending) throws SQLException {
    List<PendingChange> alone = List.of(pending);
    SQLException failure = attempt(alone, () -> inOrder(alone));
    if (failure == null) {
      return;
    }
    for (Queries.Action fallback :
        pending.writer().fallbacks(pending.change(), pending.position())) {
      if (attempt(alone, fallback) == null) {
        return;
      }
    }
    if (rules.liftRefusing(
        pending.slot().table, failure, statements -> passesAfter(statements, pending))) {
      applyAlone(pending);
    } else {
      refuse(pending, pending.writer().explain(pending.change(), failure));
    }
  }

  private void refuse(PendingChange pending, SQLException cause) throws SQLException {
    refusals.accept(
        new RefusedRow(pending.slot().table, pending.change(), pending.position(), cause));
  }

  private boolean passesAfter(List<String> statements, PendingChange pending) throws SQLException {
    boolean passes =
        pipeline.rehearse(
            () -> {
              statements.forEach(pipeline::add);
              inOrder(List.of(pending));
            });
    pending.writer().discard();
    return passes;
  }

  private @Nullable SQLException attempt(List<PendingChange> batch, Queries.Action work)
      throws SQLException {
    SQLException failure = pipeline.attempt(work);
    if (failure != null) {
      batch.forEach(pending -> pending.writer().discard());
    }
    return failure;
  }

  /** Tables with triggers keep source order among themselves; nothing sees that of the others. */
  private static void merged(List<PendingChange> batch) throws SQLException {
    Set<TableWriter> writers = new LinkedHashSet<>();
    PendingChange lastOrdered = null;
    for (PendingChange pending : batch) {
      if (pending.writer().ordered()) {
        if (lastOrdered != null && !sameStatement(lastOrdered, pending)) {
          lastOrdered.writer().drain();
        }
        lastOrdered = pending;
      }
      writers.add(pending.writer());
      pending.writer().add(pending.change(), pending.position());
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

  private static void inOrder(List<PendingChange> batch) throws SQLException {
    for (PendingChange pending : batch) {
      pending.writer().add(pending.change(), pending.position());
      pending.writer().drain();
    }
  }
}
