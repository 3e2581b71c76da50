package io.tailrace.source.mssql.row;

import io.tailrace.core.selection.Selection;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What keeps a table from being mirrored, each with its remedy. */
public final class TableDefects {
  private TableDefects() {}

  /** For a table whose changes cannot be asked for. */
  public static String unfollowable(SqlServerTable table, String user) {
    return table.beginVersion().isPresent()
        ? "%s may not see the changes of %s. Run: GRANT VIEW CHANGE TRACKING ON %s TO %s"
            .formatted(user, table.label(), table.quoted(), Session.quote(user))
        : "Change Tracking is off for %s. Run: ALTER TABLE %s ENABLE CHANGE_TRACKING"
            .formatted(table.label(), table.quoted());
  }

  /** For a tracked table. */
  public static List<String> of(SqlServerTable table, SqlServerSettings settings) {
    List<String> defects = new ArrayList<>();
    if (table.filtered() && !settings.allowsFilters()) {
      defects.add(
          ("%s has a row-level security filter, and a hidden row would look deleted. Exempt the"
                  + " login in the predicate and set %s=allow, or run:"
                  + " ALTER SECURITY POLICY <policy> DROP FILTER PREDICATE ON %s")
              .formatted(table.label(), SqlServerSettings.RESTRICTED_TABLES, table.quoted()));
    }
    TypeMapping mapping = new TypeMapping(table, settings);
    Set<String> names = new HashSet<>();
    for (SqlServerColumn column : table.columns()) {
      String subject = "Column " + table.label() + '.' + column.name();
      String exclude =
          column.isKey()
              ? "Add the table to " + Selection.EXCLUDE
              : "Add it to " + Selection.EXCLUDE_COLUMNS;
      List<MappedColumn> fields = new ArrayList<>(mapping.fields(column));
      if (column.encrypted()) {
        defects.add(
            subject + " is encrypted, and only its ciphertext can be read. " + exclude + ".");
      } else if (column.masked()) {
        defects.add(
            ("%s is masked, or computed in a table with a masked column. %s, or run:"
                    + " GRANT UNMASK TO <user>")
                .formatted(subject, exclude));
      } else if (fields.isEmpty()) {
        defects.add(
            subject + " has type " + column.type() + ", which has no mapping. " + exclude + ".");
      }
      if (column.isKey()) {
        mapping.folded(column).ifPresent(fields::add);
        if (!settings.selection().hasColumn(table.schema(), table.name(), column.name())) {
          defects.add(
              subject + " is part of the key. Take it out of " + Selection.EXCLUDE_COLUMNS + ".");
        }
      }
      fields.stream()
          .map(field -> field.target().name())
          .filter(name -> !names.add(name))
          .map(name -> "The mirror of " + table.label() + " would have two columns named " + name)
          .forEach(clash -> defects.add(clash + ". Rename the source's, or exclude it."));
    }
    return defects;
  }
}
