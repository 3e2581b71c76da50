package io.tailrace.testing.mssql.standin;

import java.util.ArrayList;
import java.util.List;

/** The sources whose columns an expression may name. It is given one row of each, in this order. */
record Scope(Session session, List<Source> sources) {
  /** A source of rows under its alias. */
  record Source(String alias, List<Column> columns) {}

  static Scope empty(Session session) {
    return new Scope(session, List.of());
  }

  static Scope of(Session session, Table table) {
    return empty(session).with(table.name().name(), table.columns());
  }

  Scope with(String alias, List<Column> columns) {
    List<Source> wider = new ArrayList<>(sources);
    wider.add(new Source(alias, columns));
    return new Scope(session, wider);
  }

  Formula column(Expression.Name name) {
    List<Formula> found = new ArrayList<>();
    for (int i = 0; i < sources.size(); i++) {
      Source source = sources.get(i);
      int row = i;
      int place = Column.find(source.columns(), name.column());
      if (place >= 0 && name.isIn(source.alias())) {
        found.add(
            new Formula(source.columns().get(place).type(), rows -> rows.get(row).get(place)));
      }
    }
    if (found.size() != 1) {
      throw found.isEmpty()
          ? Column.invalid(name.column())
          : new SqlError(209, "Ambiguous column name '" + name.column() + "'.");
    }
    return found.get(0);
  }
}
