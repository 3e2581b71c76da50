package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * A collation other than the type's own.
 *
 * @param sql quoted and qualified
 * @param id null for a built-in collation
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record CollationReference(String sql, @Nullable String id) {}
