package io.tailrace.postgres.description;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A trigger. One that a partition has from its parent is not described.
 *
 * @param table the id of its table or view
 * @param definition the whole {@code CREATE TRIGGER} statement
 * @param enabled as in {@code pg_trigger.tgenabled}: O, D, R or A
 */
public record TriggerDetails(
    String table,
    String name,
    Expression definition,
    String enabled,
    @Nullable String comment,
    List<String> uses)
    implements Details {}
