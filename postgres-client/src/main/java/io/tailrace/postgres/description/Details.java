package io.tailrace.postgres.description;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Table;
import java.util.Optional;

/**
 * The typed details of a {@link Description}. Objects refer to each other by id, and the latest
 * description under that id has the name. Names inside SQL text are those of the moment.
 *
 * <p>Where a kind has {@code uses}, those are the ids of what must exist before the object can.
 * What only a default or a generated column needs is listed with its {@link Expression}.
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public interface Details {

  /** Empty for a dropped object, a table of another source, and a kind from a later release. */
  static Optional<Details> of(Description description) {
    if (description instanceof Table table && table.details().has("columns")) {
      return Optional.of(Json.fromTree(table.details(), TableDetails.class));
    }
    if (description instanceof Description.Other other) {
      return DescriptionKind.named(other.kind())
          .map(kind -> Json.fromTree(other.details(), kind.type));
    }
    return Optional.empty();
  }

  /** The description of an object that holds no rows. */
  default Description.Other describe(String id) {
    return new Description.Other(id, DescriptionKind.of(this).label(), Json.toTree(this));
  }
}
