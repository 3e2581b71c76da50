package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A schema. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SchemaDetails(String name, @Nullable String comment) implements Details {
  @Override
  public List<String> uses() {
    return List.of();
  }
}
