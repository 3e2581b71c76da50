package io.tailrace.cli.database;

import static java.util.Comparator.comparing;

import io.tailrace.cli.control.TerminalText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where one table stands: its row of {@code tailrace.table_status}. What is unknown is null, as is
 * all after the cause on a target that an older sink wrote.
 *
 * @param state live, waiting, copying or broken
 * @param cause why it is broken, unless by changes that it missed
 * @param step what the sink does with a copy whose rows are all loaded
 * @param waitingFor completes "waiting for ..."
 */
public record TableProgress(
    String state,
    long copiedRows,
    @Nullable String cause,
    @Nullable Double percent,
    @Nullable Long rowsPerSecond,
    @Nullable Long secondsLeft,
    @Nullable String step,
    @Nullable String waitingFor) {

  /** For a list that may be cut short: what moves or says why it does not comes first. */
  public static final Comparator<TableProgress> BUSIEST_FIRST =
      comparing(TableProgress::isMoving)
          .thenComparing(table -> table.waitingFor != null)
          .thenComparing(TableProgress::isCopying)
          .thenComparing(table -> !table.isLive())
          .reversed();

  public boolean isBroken() {
    return state.equals("broken");
  }

  public boolean awaitsCopy() {
    return state.equals("waiting") || isCopying();
  }

  public boolean isCopying() {
    return state.equals("copying");
  }

  public boolean isLive() {
    return state.equals("live");
  }

  private boolean isMoving() {
    return rowsPerSecond != null && rowsPerSecond > 0;
  }

  /** Such as "copying, 1,200 rows so far (40%), 90 rows/s, 20 s left". */
  public String summary() {
    if (!isCopying()) {
      return delay().orElse(state);
    }
    String share = percent == null ? "" : " (" + percent.intValue() + "%)";
    List<String> parts = new ArrayList<>();
    parts.add(state);
    parts.add(TerminalText.count(copiedRows, "row") + " so far" + share);
    parts.addAll(outlook());
    delay().ifPresent(parts::add);
    return String.join(", ", parts);
  }

  /** A copy's rate, time left and step, as far as they are known. */
  public List<String> outlook() {
    List<String> parts = new ArrayList<>();
    if (rowsPerSecond != null) {
      parts.add(TerminalText.count(rowsPerSecond, "row") + "/s");
    }
    if (secondsLeft != null) {
      parts.add(TerminalText.duration(secondsLeft) + " left");
    }
    if (step != null) {
      parts.add(step);
    }
    return parts;
  }

  public Optional<String> delay() {
    return Optional.ofNullable(waitingFor).map(what -> "waiting for " + what);
  }
}
