package io.tailrace.testing.mssql.standin;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A database's grants, denials and row filters. */
final class Security {
  static final String OWNER = "sa";
  static final String SELECT = "SELECT";
  static final String VIEW_CHANGE_TRACKING = "VIEW CHANGE TRACKING";
  static final String VIEW_DEFINITION = "VIEW DEFINITION";
  static final String VIEW_DATABASE_STATE = "VIEW DATABASE STATE";
  static final String UNMASK = "UNMASK";
  static final List<String> PERMISSIONS =
      List.of(SELECT, VIEW_CHANGE_TRACKING, VIEW_DEFINITION, VIEW_DATABASE_STATE, UNMASK);

  /** A column; without that a table, without that a schema, and without that the database. */
  record Securable(String schema, String table, String column) {
    static final Securable DATABASE = new Securable("", "", "");

    static Securable of(TableName name, String column) {
      return new Securable(name.schema(), name.name(), column);
    }

    Stream<Securable> andAbove() {
      return Stream.of(
          this, new Securable(schema, table, ""), new Securable(schema, "", ""), DATABASE);
    }
  }

  /** What GRANT, DENY and REVOKE name. */
  record Right(String login, String permission, Securable on) {}

  /** A security policy's filter: a condition on {@code @id}, which stands for the column. */
  record Filter(TableName policy, long tableId, String column, Expression condition) {}

  private final Set<Right> granted = ConcurrentHashMap.newKeySet();
  private final Set<Right> denied = ConcurrentHashMap.newKeySet();
  private final Map<TableName, Expression> functions = new ConcurrentHashMap<>();
  private final Map<Long, Filter> filters = new ConcurrentHashMap<>();

  void grant(Right right) {
    denied.remove(right);
    granted.add(right);
  }

  void deny(Right right) {
    denied.add(right);
  }

  void revoke(Right right) {
    granted.remove(right);
    denied.remove(right);
  }

  boolean allows(String login, String permission, Securable on) {
    return login.equals(OWNER)
        || (holds(granted, login, permission, on) && !holds(denied, login, permission, on));
  }

  boolean allows(String login, String permission, Table table) {
    return allows(login, permission, Securable.of(table.name(), ""));
  }

  /** The catalog shows a table to whoever has some permission on it. */
  boolean shows(String login, Table table) {
    return !holds(denied, login, VIEW_DEFINITION, Securable.of(table.name(), ""))
        && Stream.of(SELECT, VIEW_CHANGE_TRACKING, VIEW_DEFINITION)
            .anyMatch(permission -> allows(login, permission, table));
  }

  private static boolean holds(Set<Right> rights, String login, String permission, Securable on) {
    return on.andAbove().anyMatch(each -> rights.contains(new Right(login, permission, each)));
  }

  void require(String login, String permission, Table table) {
    if (!allows(login, permission, table)) {
      throw new SqlError(
          229,
          "The %s permission was denied on the object '%s'.".formatted(permission, table.name()));
    }
  }

  void define(TableName function, Expression condition) {
    functions.put(function, condition);
  }

  void addFilter(TableName policy, TableName function, Table table, String column) {
    Expression condition = functions.get(function);
    if (condition == null) {
      throw new SqlError(208, "Invalid object name '" + function + "'.");
    }
    filters.put(table.id(), new Filter(policy, table.id(), column, condition));
  }

  void dropFilter(Table table) {
    filters.remove(table.id());
  }

  Optional<Filter> filterOn(Table table) {
    return Optional.ofNullable(filters.get(table.id()));
  }

  /** A filter applies whether or not the catalog shows its policy. */
  Collection<Filter> filtersShownTo(String login) {
    return filters.values().stream()
        .filter(filter -> allows(login, VIEW_DEFINITION, Securable.of(filter.policy(), "")))
        .toList();
  }
}
