package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row security policy.
 *
 * @param command ALL, SELECT, INSERT, UPDATE or DELETE
 * @param roles their names, unquoted; empty for PUBLIC
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record PolicyDetails(
    String table,
    String name,
    String command,
    boolean permissive,
    List<String> roles,
    @Nullable Expression using,
    @Nullable Expression check,
    @Nullable String comment,
    List<String> uses)
    implements Details {}
