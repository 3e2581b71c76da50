package io.tailrace.postgres.description;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A check constraint or a foreign key. One that a table only inherits is not described.
 *
 * @param owner the id of its table or domain
 * @param definition what follows {@code ADD CONSTRAINT name}, without {@code NOT VALID}
 * @param references of a foreign key, the id of the table that it points to
 */
public record ConstraintDetails(
    String owner,
    String name,
    Expression definition,
    boolean valid,
    @Nullable String references,
    @Nullable String comment,
    List<String> uses)
    implements Details {}
