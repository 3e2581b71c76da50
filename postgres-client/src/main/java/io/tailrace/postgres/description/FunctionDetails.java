package io.tailrace.postgres.description;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A function or a procedure.
 *
 * @param arguments what stands between the parentheses in {@code DROP ROUTINE}
 * @param result what follows {@code RETURNS}; null for a procedure
 * @param definition the whole {@code CREATE OR REPLACE} statement
 * @param open everyone may call it, and would gain no right if a superuser owned it. Null from
 *     releases and event triggers that did not tell
 */
public record FunctionDetails(
    String schema,
    String name,
    String arguments,
    @Nullable String result,
    String definition,
    @Nullable Boolean open,
    @Nullable String comment,
    List<String> uses)
    implements Details {}
