package io.tailrace.testing.mssql.standin;

import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** What a statement returns: rows, produced as they are sent, or without columns only a count. */
record Result(List<Column> columns, Stream<List<Object>> rows, OptionalLong count) {
  static final Result NONE = new Result(List.of(), Stream.empty(), OptionalLong.empty());

  static Result affected(long count) {
    return new Result(List.of(), Stream.empty(), OptionalLong.of(count));
  }
}
