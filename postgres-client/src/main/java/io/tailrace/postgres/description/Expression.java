package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * SQL text as the source's server wrote it, with every name outside pg_catalog qualified.
 *
 * @param digest changes with the meaning, but not when something that the text names is renamed
 * @param allowed it runs no code that a source role could have written or chosen freely
 * @param uses the ids of what the text names
 * @param locale of a column's expression or a partition key: what a database must share with the
 *     source to compute the same; null if nothing
 */
public record Expression(
    String sql,
    String digest,
    boolean allowed,
    List<String> uses,
    @JsonInclude(JsonInclude.Include.NON_NULL) DatabaseLocale.@Nullable Need locale) {
  public Expression(String sql, String digest, boolean allowed, List<String> uses) {
    this(sql, digest, allowed, uses, null);
  }
}
