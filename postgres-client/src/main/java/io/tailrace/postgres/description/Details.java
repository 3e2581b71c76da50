package io.tailrace.postgres.description;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Table;
import java.util.List;
import java.util.Optional;

/**
 * The typed details of a {@link Description}. Objects refer to each other by id, and the latest
 * description under that id has the name. Names inside SQL text are those of the moment.
 */
public sealed interface Details
    permits SchemaDetails,
        ExtensionDetails,
        CollationDetails,
        TypeDetails,
        SequenceDetails,
        SequenceValue,
        TableDetails,
        IndexDetails,
        ConstraintDetails,
        FunctionDetails,
        ViewDetails,
        TriggerDetails,
        PolicyDetails,
        Census,
        SearchPaths,
        Uncarried {

  /**
   * The ids of what must exist before this object can. What only a default or a generated column
   * needs is listed with its {@link Expression}.
   */
  List<String> uses();

  /** Empty for a dropped object, a table of another source, and a kind from a later release. */
  static Optional<Details> of(Description description) {
    if (description instanceof Table table && table.details().has("columns")) {
      return Optional.of(Json.fromTree(table.details(), TableDetails.class));
    }
    if (description instanceof Description.Other other) {
      return DescriptionKind.named(other.kind())
          .map(kind -> Json.fromTree(other.details(), kind.type()));
    }
    return Optional.empty();
  }

  /** The description of an object that holds no rows. */
  default Description.Other describe(String id) {
    return new Description.Other(id, DescriptionKind.of(this).label(), Json.toTree(this));
  }
}
