package io.tailrace.source.postgres.stream;

import io.tailrace.source.postgres.catalog.StreamRelation;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message of pgoutput's protocol version 1. */
sealed interface PgOutputMessage {

  /**
   * A transaction begins.
   *
   * @param commit where the transaction's commit record starts
   */
  record Begin(long commit, Instant time, long transaction) implements PgOutputMessage {}

  record Commit() implements PgOutputMessage {}

  record Described(StreamRelation relation) implements PgOutputMessage {}

  /** A change to a table's rows. */
  sealed interface OfRows extends PgOutputMessage {}

  record Insert(long relation, Tuple row) implements OfRows {}

  /**
   * A row has changed.
   *
   * @param old null if the server sent none, as it does when the key is unchanged
   */
  record Update(long relation, @Nullable Tuple old, Tuple row) implements OfRows {}

  record Delete(long relation, Tuple old) implements OfRows {}

  record Truncate(List<Long> relations) implements OfRows {}

  /** What a transaction wrote with {@code pg_logical_emit_message}. */
  record Logical(String prefix, ByteBuffer content) implements PgOutputMessage {}

  /** An origin, a type's name, or a logical message that is no part of a transaction. */
  record Unused() implements PgOutputMessage {}
}
