package io.tailrace.source.postgres.ddl.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.sql.SQLException;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;

/** The driver's errors are stand-ins: the real crash is undefined behaviour of the server. */
class CrashGuardTest {
  private final CrashGuard guard = new CrashGuard();

  @Test
  void onlyTheThirdLostConnectionInARowStopsTheTask() throws SQLException {
    for (String state : new String[] {"08006", "08006", "57P01", "08006", "08006"}) {
      assertThat(failWith(state)).isInstanceOf(SQLException.class);
    }
    assertThat(guard.attempt(() -> "read")).isEqualTo("read");
    assertThat(failWith("08006")).isInstanceOf(SQLException.class);
    assertThat(failWith("08006")).isInstanceOf(SQLException.class);
    assertThat(failWith("08006"))
        .isInstanceOf(ConnectException.class)
        .hasMessageContaining("3 times in a row");
  }

  private Throwable failWith(String state) {
    return catchThrowable(
        () ->
            guard.attempt(
                () -> {
                  throw new SQLException("lost", state);
                }));
  }
}
