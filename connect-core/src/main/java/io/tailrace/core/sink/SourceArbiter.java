package io.tailrace.core.sink;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.WriterIdentity;
import io.tailrace.core.sink.api.Progress.History;
import io.tailrace.core.sink.api.Progress.Rival;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a log to one source. Any other is a rival: its frames are skipped while the first one's go
 * on being applied, so that removing it costs no snapshot.
 */
final class SourceArbiter {
  /** A first frame can come again only by a producer's retry, which is never many runs late. */
  private static final int RUNS_REMEMBERED = 32;

  private List<Rival> rivals;

  /** The rival that has written since the log last changed hands by request. */
  private @Nullable Rival active;

  SourceArbiter(List<Rival> stored) {
    this.rivals = stored;
  }

  List<Rival> rivals() {
    return rivals;
  }

  /**
   * Whether a frame of this run is a rival's.
   *
   * @param recent it was written after the task started. The source of an older one may have been
   *     removed since
   */
  boolean wrote(String run, boolean recent) {
    for (Rival rival : rivals) {
      if (rival.run().equals(run)) {
        active = recent ? rival : active;
        return true;
      }
    }
    return false;
  }

  /** Decides whether a new run takes the place of the followed one. */
  boolean admit(String run, Entry.Start start, String followed, History history) {
    WriterIdentity next = start.writer();
    if (!history.admits(start)) {
      active = add(new Rival(run, label(next, start.lineage())));
      return false;
    }
    WriterIdentity last = history.writer();
    if (next != null && last != null && !next.connector().equals(last.connector())) {
      // The connector may have been replaced. If it writes again, it has not.
      add(new Rival(followed, last.label()));
    }
    if (next != null && next.reason() == WriterIdentity.Reason.RESYNC) {
      active = null;
    }
    return true;
  }

  Optional<String> fault(String topic, @Nullable History history) {
    if (active == null || history == null) {
      return Optional.empty();
    }
    return Optional.of(
        ("Topic %s has two sources. The target follows %s, and takes nothing from %s. If that is"
                + " the wrong one, delete it or give it another topic.prefix, then restart this"
                + " task. If its rows are to replace the target's, delete any other source of the"
                + " topic and run `tailrace resync` for all its tables.")
            .formatted(topic, label(history.writer(), history.lineage()), active.source()));
  }

  private Rival add(Rival rival) {
    rivals = withLatest(rivals, rival);
    return rival;
  }

  /** Appends a run to a list, and forgets the oldest if that gets too long. */
  static <T> List<T> withLatest(List<T> runs, T latest) {
    return Stream.concat(runs.stream(), Stream.of(latest))
        .skip(Math.max(0, runs.size() + 1 - RUNS_REMEMBERED))
        .toList();
  }

  private static String label(@Nullable WriterIdentity writer, String lineage) {
    return writer == null ? "the database of lineage " + lineage : writer.label();
  }
}
