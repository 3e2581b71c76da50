package io.tailrace.postgres.description;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A collation that a user has made.
 *
 * @param options the options of {@code CREATE COLLATION} by name, with unquoted values
 */
public record CollationDetails(
    String schema,
    String name,
    Map<String, String> options,
    @Nullable String comment,
    List<String> uses)
    implements Details {}
