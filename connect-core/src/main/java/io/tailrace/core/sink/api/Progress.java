package io.tailrace.core.sink.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.WriterIdentity;
import io.tailrace.core.model.Position;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far a sink has followed one log. The target stores it in the transaction that writes the
 * rows.
 *
 * @param nextOffset the Kafka offset to read next
 * @param runs the runs whose first frame has been seen, ending with the one that is followed
 * @param sequence the last frame of that run that was applied
 * @param gap what is missing from that run; nothing more of it is applied
 * @param history null until a run's first frame has been read
 * @param rivals the latest runs of sources other than the one that is followed
 */
public record Progress(
    long nextOffset,
    List<String> runs,
    long sequence,
    @Nullable String gap,
    @Nullable History history,
    @JsonSetter(nulls = Nulls.AS_EMPTY) List<Rival> rivals) {
  public static final Progress NONE = new Progress(0, List.of(), -1, null, null, List.of());

  /** The offset below which all is done. The last frame does not count while an end is deferred. */
  public long finishedOffset() {
    return deferred().isEmpty() ? nextOffset : Math.max(0, nextOffset - 1);
  }

  /** The tables of each deferred end. */
  public List<List<String>> deferred() {
    return history == null ? List.of() : history.deferred();
  }

  /** A run that is not followed, because another source has the log. */
  public record Rival(String run, String source) {}

  /**
   * Where the target stands in the source's history.
   *
   * @param position the followed run's last transaction. Live tables stand here, or at their own
   *     position if that is later
   * @param micros the source's time at that position, since 1970; 0 before the first transaction
   * @param highest the latest transaction of any run; descriptions up to here have been applied
   * @param described the latest position at which a description changed anything
   * @param writer of the followed run, if that has named itself
   * @param deferred the tables of each snapshot end that the target has deferred, oldest first
   */
  public record History(
      String epoch,
      String lineage,
      Position position,
      long micros,
      Position highest,
      Position described,
      @Nullable WriterIdentity writer,
      @JsonSetter(nulls = Nulls.AS_EMPTY) @JsonInclude(JsonInclude.Include.NON_EMPTY)
          List<List<String>> deferred) {

    public static History startedBy(Entry.Start start) {
      Position at = start.resume();
      return new History(start.epoch(), start.lineage(), at, 0, at, at, start.writer(), List.of());
    }

    /** Whether all that the target has is part of the history that a run reads. */
    public boolean isContinuedBy(Entry.Start start) {
      Position fork = start.ancestors().get(lineage);
      return epoch.equals(start.epoch())
          && (lineage.equals(start.lineage()) || (fork != null && !highest.isAfter(fork)));
    }

    /**
     * Whether a run may take the log over. Lineage alone cannot tell: the databases of one server
     * share it, and so do a database and its clone.
     */
    public boolean admits(Entry.Start start) {
      WriterIdentity next = start.writer();
      boolean related = lineage.equals(start.lineage()) || start.ancestors().containsKey(lineage);
      if (next == null) {
        return related;
      }
      if (next.reason() == WriterIdentity.Reason.RESYNC) {
        return true;
      }
      boolean permitted = related || next.reason() == WriterIdentity.Reason.POSITION_LOST;
      if (writer == null || writer.address().equals(next.address())) {
        return permitted;
      }
      return writer.connector().equals(next.connector()) && isContinuedBy(start);
    }

    public History resumedBy(Entry.Start start) {
      Position at = start.resume();
      return new History(
          epoch, start.lineage(), at, micros, highest, described, start.writer(), deferred);
    }

    public History after(Entry.Begin transaction) {
      Position at = transaction.position();
      Position latest = Position.max(highest, at);
      return new History(
          epoch, lineage, at, transaction.micros(), latest, described, writer, deferred);
    }

    public History describedAt(Position at) {
      return new History(epoch, lineage, position, micros, highest, at, writer, deferred);
    }

    /** A snapshot ends at the source's head, so no description can have been applied beyond it. */
    public History afterSnapshot(Position end) {
      return new History(epoch, lineage, position, micros, end, described, writer, deferred);
    }

    public History deferring(List<List<String>> ends) {
      return new History(epoch, lineage, position, micros, highest, described, writer, ends);
    }
  }
}
