package io.tailrace.sink.postgres.schema.model;

import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A schema change that the target cannot follow. The message names object, cause and remedy. */
public final class SchemaException extends SQLException {
  private static final String NOT_IN_PREREQUISITE_STATE = "55000";

  private final String object;
  private final @Nullable String statement;
  private @Nullable String pending;

  public SchemaException(String object, String problem) {
    super("Cannot mirror " + object + ": " + problem, NOT_IN_PREREQUISITE_STATE);
    this.object = object;
    this.statement = null;
  }

  public SchemaException(String object, String statement, SQLException cause) {
    super(
        "Cannot mirror %s: the target refused [%s] with: %s. %s"
            .formatted(object, statement, SqlStates.message(cause), ServerErrors.remedy(cause)),
        cause.getSQLState(),
        cause);
    this.object = object;
    this.statement = statement;
  }

  /** The same refusal, of the object that the user knows. */
  public SchemaException about(String other) {
    return statement != null && getCause() instanceof SQLException cause
        ? new SchemaException(other, statement, cause)
        : this;
  }

  /** A refusal that is no instance of this class, so that no quarantine sets it aside. */
  public static SQLException stop(String object, String problem) {
    return new SQLException(
        new SchemaException(object, problem).getMessage(), NOT_IN_PREREQUISITE_STATE);
  }

  /** The object's kind and name, such as {@code table public.orders}. */
  public String object() {
    return object;
  }

  /** What the server said, or else the whole message. */
  public String reason() {
    return getCause() instanceof SQLException cause
        ? SqlStates.message(cause)
        : String.valueOf(getMessage());
  }

  /** What a retry has to know beside the graph, as text to store; null if nothing. */
  public @Nullable String pending() {
    return pending;
  }

  public SchemaException leaving(String pendingJson) {
    pending = pendingJson;
    return this;
  }

  /** The command that failed, or null if none was tried. */
  public @Nullable String statement() {
    return statement;
  }
}
