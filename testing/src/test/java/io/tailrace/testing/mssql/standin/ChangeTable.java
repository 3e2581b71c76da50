package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.mssql.standin.Behaviour.Quirk;
import io.tailrace.testing.mssql.standin.History.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** {@code CHANGETABLE(CHANGES ...)}: one row for each key that changed after a version. */
final class ChangeTable {
  private ChangeTable() {}

  static Relation open(Session session, TableName name, Object after) {
    Database database = session.database();
    Table table = session.open(name);
    database.security().require(session.login(), Security.VIEW_CHANGE_TRACKING, table);
    History history =
        table
            .history()
            .orElseThrow(
                () ->
                    new SqlError(22105, "Change tracking is not enabled on table '" + name + "'."));
    Database.Moment moment = session.sees();
    long floor = after instanceof Long version ? version : -1;
    Map<List<Object>, List<Change>> byKey = new TreeMap<>(Table.order(table.keyColumns()));
    for (Change change : history.between(floor, moment.version(), moment.tick())) {
      byKey.computeIfAbsent(change.key(), key -> new ArrayList<>(1)).add(change);
    }
    List<Column> columns = new ArrayList<>(table.keyColumns());
    columns.add(Column.of("SYS_CHANGE_VERSION", SqlType.BIGINT));
    columns.add(Column.of("SYS_CHANGE_OPERATION", SqlType.of(Kind.NCHAR)));
    return new Relation.Listed(
        columns, byKey.values().stream().flatMap(of -> net(of, database).stream()).toList());
  }

  private static Optional<List<Object>> net(List<Change> changes, Database database) {
    Change first = changes.get(0);
    Change last = changes.get(changes.size() - 1);
    boolean isNew = first.operation().equals("I");
    String operation = isNew ? "I" : "U";
    if (last.operation().equals("D")) {
      if (isNew && database.has(Quirk.SHORT_LIVED_KEY_UNREPORTED)) {
        return Optional.empty();
      }
      operation = "D";
    } else if (last.operation().equals("I") && changes.size() > 1) {
      boolean atOnce = changes.get(changes.size() - 2).version() == last.version();
      if (atOnce && database.has(Quirk.REINSERT_IS_DELETE)) {
        operation = "D";
      } else if (database.has(Quirk.REINSERT_IS_INSERT)) {
        operation = "I";
      }
    }
    Change spelling = database.has(Quirk.REPORTS_FIRST_SPELLING) ? first : last;
    List<Object> row = new ArrayList<>(spelling.key());
    row.add(last.version());
    row.add(operation);
    return Optional.of(row);
  }
}
