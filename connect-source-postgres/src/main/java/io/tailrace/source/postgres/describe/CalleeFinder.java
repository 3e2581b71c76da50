package io.tailrace.source.postgres.describe;

import io.tailrace.core.selection.Selection;
import io.tailrace.postgres.description.FunctionBody;
import io.tailrace.postgres.description.FunctionDetails;
import io.tailrace.postgres.description.SearchPaths;
import io.tailrace.source.postgres.jdbc.DecodingQueries;
import io.tailrace.source.postgres.jdbc.SqlFiles;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds what the bodies of functions name. The catalog has no dependency for it, and yet a target
 * needs it before the first row that runs them.
 */
final class CalleeFinder {
  private static final String NAMED = SqlFiles.read(CalleeFinder.class, "named");

  private CalleeFinder() {}

  /** See named.sql. */
  record Named(String id, String schemaId, String schema, String name, String object) {}

  /**
   * Their ids. A name is only a hint, so what the selection does not include counts only in a
   * schema where the body would look for it, and what it excludes never does.
   */
  static List<String> of(
      Connection connection,
      Collection<FunctionDetails> functions,
      SearchPaths paths,
      Selection selection)
      throws SQLException {
    Map<String, Set<String>> ownSchemas = new HashMap<>();
    Set<List<String>> qualified = new HashSet<>();
    for (FunctionDetails function : functions) {
      for (FunctionBody body : FunctionBody.of(function.definition()).stream().toList()) {
        for (FunctionBody.Name name : body.names()) {
          ownSchemas.computeIfAbsent(name.name(), it -> new HashSet<>()).add(function.schema());
          qualified.add(List.of(name.schema(), name.name()));
        }
      }
    }
    if (ownSchemas.isEmpty()) {
      return List.of();
    }
    return DecodingQueries.json(connection, Named.class, NAMED, ownSchemas.keySet()).stream()
        .filter(
            it -> !selection.excludes(it.schema(), it.object()) && !selection.excludesId(it.id()))
        .filter(
            it ->
                selection.includes(it.schema(), it.object())
                    || qualified.contains(List.of(it.schema(), it.name()))
                    || ownSchemas.getOrDefault(it.name(), Set.of()).contains(it.schemaId())
                    || paths.paths().stream().anyMatch(path -> path.contains(it.schemaId())))
        .map(Named::id)
        .distinct()
        .toList();
  }
}
