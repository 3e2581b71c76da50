package io.tailrace.source.postgres.catalog;

import io.tailrace.core.config.Selection;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.Feed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Checks Relation messages against what is known, and lays out their rows. */
final class Routes {
  private final Selection selection;
  private final Line line;
  private final Known known;
  private final Map<List<Long>, String> typeNames = new HashMap<>();

  /** For each table, the columns that it was last copied again for. */
  private final Map<String, String> surprises = new HashMap<>();

  Routes(Selection selection, Line line, Known known) {
    this.selection = selection;
    this.line = line;
    this.known = known;
  }

  Route.Rows route(Relation relation, Feed feed) throws SQLException {
    String id = Long.toString(relation.oid());
    List<Relation.Column> columns = relation.columns();
    String wire = Shape.wire(columns);
    Shape shape = known.shape(feed, id).filter(was -> was.wire().equals(wire)).orElse(null);
    Outline outline = known.table(id).orElse(null);
    if (shape != null) {
      surprises.remove(id);
    } else if (!wire.equals(surprises.put(id, wire)) || feed.finished().contains(id)) {
      Table stub = Table.plain(id, relation.schema(), relation.name(), List.of(), List.of(), "");
      known.invalidate(feed, outline == null ? stub : outline.table(), "its columns have changed");
    }
    List<Table.Column> described =
        outline != null && outline.shape().wire().equals(wire)
            ? outline.table().columns()
            : List.of();
    List<Integer> positions = new ArrayList<>();
    List<Layout.Field> fields = new ArrayList<>();
    List<String> key = new ArrayList<>();
    boolean full = relation.identity() == 'f';
    for (int i = 0; i < columns.size(); i++) {
      Relation.Column column = columns.get(i);
      if (shape != null ? !shape.skipped().contains(i) : isSelected(relation, outline, column)) {
        positions.add(i);
        fields.add(new Layout.Field(column.name(), typeName(column, described)));
        if (column.key() && !full) {
          key.add(column.name());
        }
      } else if (column.key() && !full && feed.finished().contains(id)) {
        throw new ConnectException(
            ("The key column %s of %s.%s is not carried, so its rows cannot be told apart. Take it"
                    + " out of columns.exclude, or run ALTER TABLE ... REPLICA IDENTITY FULL; then"
                    + " copy the table again.")
                .formatted(column.name(), relation.schema(), relation.name()));
      }
    }
    // After a restart the outline may be ahead of these rows. They must keep their key all the
    // same.
    if (full
        && outline != null
        && fields.stream().map(Layout.Field::name).toList().containsAll(outline.table().key())) {
      key.addAll(outline.table().key());
    }
    return new Route.Rows(
        new Layout(id, relation.schema(), relation.name(), fields, key, full), positions);
  }

  private boolean isSelected(Relation relation, @Nullable Outline outline, Relation.Column column) {
    return selection.hasColumn(relation.schema(), relation.name(), column.name())
        && (outline == null || outline.standing().hasColumn(selection, column.name()));
  }

  private String typeName(Relation.Column column, List<Table.Column> described)
      throws SQLException {
    for (Table.Column candidate : described) {
      if (candidate.name().equals(column.name())) {
        return candidate.type();
      }
    }
    List<Long> type = List.of(column.type(), (long) column.modifier());
    String name = typeNames.get(type);
    if (name == null) {
      String sql = "SELECT format_type(?::oid, ?)";
      name = Sql.value(line.get(), sql, column.type(), column.modifier());
      typeNames.put(type, name);
    }
    return name;
  }
}
