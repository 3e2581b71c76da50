package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row security policy.
 *
 * @param command ALL, SELECT, INSERT, UPDATE or DELETE
 * @param roles their names, unquoted; empty for PUBLIC
 * @param withheld it reads an excluded column, and is described as one that no row passes
 */
public record PolicyDetails(
    String table,
    String name,
    String command,
    boolean permissive,
    List<String> roles,
    @Nullable Expression using,
    @Nullable Expression check,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean withheld,
    @Nullable String comment,
    List<String> uses)
    implements Details {

  /** In place of this one, whose name and text would tell of what is excluded. */
  public PolicyDetails withhold(String id) {
    Expression never = new Expression("false", "false", true, List.of());
    boolean inserts = command.equals("INSERT");
    return new PolicyDetails(
        table,
        "tailrace_" + id,
        command,
        permissive,
        roles,
        inserts ? null : never,
        inserts ? never : null,
        true,
        null,
        List.of(table));
  }
}
