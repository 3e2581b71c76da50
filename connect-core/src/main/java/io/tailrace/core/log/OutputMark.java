package io.tailrace.core.log;

import java.util.Map;
import java.util.Optional;

/**
 * Where in a source's output an offset stands, so that a sink can be seen to have got there. It is
 * stored beside the offset, and is no part of what a source resumes from.
 *
 * @param stream a log's run; in Debezium's format, the topic that was last sent a snapshot's rows
 * @param count the frame's number in that run; or the time of those rows, in milliseconds
 */
public record OutputMark(String stream, long count) {
  static final String KEY = "mark";

  /**
   * Empty in an offset of release 0.1.0, and in Debezium's format until a run has sent a snapshot's
   * rows.
   */
  public static Optional<OutputMark> of(Map<String, String> offset) {
    return Optional.ofNullable(offset.get(KEY))
        .filter(text -> text.matches("\\S+ \\d{1,18}"))
        .map(text -> text.split(" ", 2))
        .map(parts -> new OutputMark(parts[0], Long.parseLong(parts[1])));
  }

  /** The stored form. */
  String text() {
    return stream + ' ' + count;
  }
}
