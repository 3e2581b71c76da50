package io.tailrace.source.mssql.row;

import io.tailrace.core.model.Table;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.jdbc.Session;
import java.util.function.UnaryOperator;

/**
 * A column of the mirrored table, and how its value is obtained.
 *
 * @param expression what to select, given a reference to the source's column
 */
public record MappedColumn(
    Table.Column target,
    SqlServerColumn source,
    UnaryOperator<String> expression,
    ValueReader reader) {
  String select(String alias) {
    return expression.apply(alias + '.' + Session.quote(source.name()));
  }
}
