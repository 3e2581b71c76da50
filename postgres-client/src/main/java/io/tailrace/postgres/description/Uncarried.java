package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the source has within its selection and does not carry. It replaces the last one.
 *
 * @param carried the ids of the selected tables, so that no other is waited for. Null unless a
 *     table's values may name objects
 */
public record Uncarried(List<Entry> entries, @Nullable List<String> carried) implements Details {

  /** The id under which it is described. */
  public static final String ID = "uncarried";

  /**
   * One object.
   *
   * @param id what other descriptions may call it in their {@code uses}
   * @param kind in words, such as {@code foreign table}
   * @param name with its schema, unquoted
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Entry(@Nullable String id, String kind, String name, String reason) {}
}
