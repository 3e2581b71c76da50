package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column, or the type under another.
 *
 * @param sql as {@code format_type} spells it, with its modifier
 * @param oid with {@code modifier}, tells a change of type from a rename
 * @param id the described type (or table, for a row type) that this is, or is the array or the
 *     multirange of; null for built-in types and those of extensions
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record TypeReference(
    String sql,
    long oid,
    int modifier,
    @Nullable String id,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean array,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean multirange) {}
