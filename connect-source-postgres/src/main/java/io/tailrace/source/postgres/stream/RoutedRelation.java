package io.tailrace.source.postgres.stream;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.RowLimit;
import io.tailrace.source.postgres.catalog.StreamRelation;
import io.tailrace.source.postgres.ddl.Route;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.encoding.StrayBytesException;
import java.util.List;
import java.util.Optional;

/** A relation of the stream with its route. It turns tuples into the rows of that route. */
record RoutedRelation(StreamRelation relation, Route route, ServerEncoding encoding) {
  /**
   * The fields of the route's layout.
   *
   * @throws BrokenTableException if the log cannot hold them
   */
  Row row(Route.Rows to, Tuple tuple) {
    if (tuple.width() != relation.columns().size()) {
      throw PgOutputDecoder.malformed("a row does not have the columns of " + relation.name());
    }
    try {
      Row row = read(to.layout(), tuple, to.positions());
      to.observer().accept(row);
      return row;
    } catch (StrayBytesException e) {
      throw e.in(to.layout());
    }
  }

  /** The key's fields, and the others as not sent. Empty unless the whole key can be read. */
  Optional<Row> key(Route.Rows to, Tuple tuple) {
    Layout layout = to.layout();
    List<String> names = layout.names();
    Row.Builder row = new Row.Builder();
    try {
      for (int i = 0; i < names.size(); i++) {
        boolean inKey = layout.key().contains(names.get(i));
        row.addField(inKey ? read(layout, tuple, to.positions()[i]).text() : Row.UNSENT);
      }
    } catch (BrokenTableException | StrayBytesException e) {
      return Optional.empty();
    }
    return layout.key().isEmpty() ? Optional.empty() : Optional.of(row.build());
  }

  private Row read(Layout layout, Tuple tuple, int... positions) {
    RowLimit.check(layout, tuple.length(positions));
    return tuple.toRow(positions, encoding);
  }
}
