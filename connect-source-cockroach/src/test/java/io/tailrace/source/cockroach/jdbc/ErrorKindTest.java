package io.tailrace.source.cockroach.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorKindTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          XXUUU | batch timestamp 1.0 must be after replica GC threshold 2.0 | HISTORY_GONE
          XXUUU | failed to resolve targets: cursor is older than the GC threshold | HISTORY_GONE
          XXUUU | failed to resolve targets in the CHANGEFEED stmt | TABLE_MISSING_AT_CURSOR
          XXUUU | "offline" was truncated | TABLE_IMPASSABLE
          XXUUU | cannot target offline table: t (offline reason: "importing") | TABLE_IMPORTING
          XXUUU | cannot target offline table: importing (offline reason: "") | TABLE_IMPASSABLE
          55000 | relation "t" is offline: importing | TABLE_IMPORTING
          55000 | relation "t" is offline: restoring | TABLE_RESTORING
          42703 | column "a" does not exist | NAME_OUTDATED
          40001 | restart transaction: table offline_orders was modified | TRANSIENT
          XXUUU | rangefeeds require the kv.rangefeed.enabled setting | RANGEFEEDS_OFF
          XXUUU | cannot specify timestamp in the future | TRANSIENT
          42501 | user u does not have SELECT privilege on relation offline | FORBIDDEN
          08001 | Connection to offline:26257 refused | TRANSIENT
          40003 | result is ambiguous | TRANSIENT
          57P01 | server is shutting down | TRANSIENT
          28P01 | password authentication failed | DETERMINISTIC
          3D000 | database "d" does not exist | DETERMINISTIC
          XXUUU | rpc error | UNKNOWN
          """)
  void tellsErrorsApart(String state, String message, ErrorKind kind) {
    assertThat(ErrorKind.of(new SQLException(message, state))).isEqualTo(kind);
  }

  @Test
  void retriesUnknownErrorsOnlySoOftenInARow() {
    AtomicReference<Instant> now = new AtomicReference<>(Instant.parse("2026-01-01T00:00:00Z"));
    RetryBudget budget = new RetryBudget(now::get);
    SQLException unknown = new SQLException("rpc error", "XXUUU");
    for (int i = 0; i < RetryBudget.UNKNOWN_IN_A_ROW; i++) {
      assertThat(budget.allows(unknown)).isTrue();
    }
    assertThat(budget.allows(unknown)).isFalse();
    assertThat(budget.allows(new SQLException("reset", "08006"))).isTrue();

    now.set(now.get().plus(RetryBudget.CALM).plusSeconds(1));
    assertThat(budget.allows(unknown)).isTrue();
  }
}
