package io.tailrace.sink.postgres.schema.model;

import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import java.util.Optional;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Reads what the target's server has said of a failure. */
public final class ServerErrors {
  private ServerErrors() {}

  /** The fields of the server's error, also if a {@link SchemaException} wraps it. */
  public static Optional<ServerErrorMessage> of(SQLException error) {
    Throwable cause = error instanceof SchemaException ? error.getCause() : error;
    return cause instanceof PSQLException server
        ? Optional.ofNullable(server.getServerErrorMessage())
        : Optional.empty();
  }

  /** The server's message without its detail, which shows a row's values. */
  public static String headline(SQLException error) {
    return of(error).map(ServerErrorMessage::getMessage).orElse("an error");
  }

  /** Whether a row is outside its partition's bound, which is the one check that has no name. */
  public static boolean isOutOfBounds(SQLException error) {
    return SqlStates.is(error, "23514")
        && of(error).filter(it -> it.getConstraint() == null).isPresent();
  }

  public static String remedy(SQLException error) {
    String action;
    if (SqlStates.is(error, "42501")) {
      action = "Give the sink's role that right, or make it the object's owner";
    } else if (SqlStates.is(error, "2BP01", "0A000")) {
      action = "Drop or change what stands in the way on the target";
    } else if (SqlStates.is(error, "42P07", "42710", "42701", "42723")) {
      action = "Rename the target's object of that name";
    } else if (SqlStates.is(error, "23", "22")) {
      action = "Correct the target's rows that do not fit";
    } else {
      action = "Remove the cause on the target";
    }
    return action + ", then restart the task.";
  }
}
