package io.tailrace.sink.postgres.schema.graph;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a command in quarantine was to do, where the graph does not tell: it forgets an object at
 * its drop, and keeps no history of a column. Its fields are a stored format.
 *
 * @param node the id of the object, or of the column's table; empty if it is known only by its
 *     place
 * @param column as it was wanted or, for a drop, as the target has it
 * @param before as the target has a column that is to change
 * @param item the object that is to be dropped, if it is known
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record PendingDdl(
    Action action,
    String node,
    Place place,
    @Nullable Column column,
    @Nullable Column before,
    @Nullable Item item) {

  private static final String NAME = "(\"(?:[^\"]|\"\")++\")";
  private static final String TABLE = NAME + "\\." + NAME;
  private static final Pattern OF_TABLE = Pattern.compile("DROP TABLE IF EXISTS " + TABLE);
  private static final Pattern OF_COLUMN =
      Pattern.compile(
          "ALTER TABLE (?:ONLY )?%s (DROP|ADD|ALTER) COLUMN %s(?! (?:SET|DROP) )"
              .formatted(TABLE, NAME));
  private static final Pattern OF_OTHER =
      Pattern.compile(
          "DROP |ALTER (?:TABLE|DOMAIN) (?:ONLY )?%s (?:DROP CONSTRAINT|DETACH PARTITION|NO INHERIT) "
              .formatted(TABLE));

  public enum Action {
    CHANGE_COLUMN,
    DROP_COLUMN,
    DROP_TABLE,
    DROP_OTHER
  }

  public static PendingDdl change(Node table, @Nullable Column before, Column wanted) {
    return new PendingDdl(Action.CHANGE_COLUMN, table.id, table.where(), wanted, before, null);
  }

  public static PendingDdl drop(Node table, Column column) {
    return new PendingDdl(Action.DROP_COLUMN, table.id, table.where(), column, null, null);
  }

  public static PendingDdl drop(Node node) {
    Action action = node.have().kind() == Kind.TABLE ? Action.DROP_TABLE : Action.DROP_OTHER;
    return new PendingDdl(action, node.id, node.where(), null, null, node.have());
  }

  /** For a letter of release 0.1.0, or one from before the source started over and ids changed. */
  public static Optional<PendingDdl> of(String statement) {
    Matcher table = OF_TABLE.matcher(statement);
    Matcher column = OF_COLUMN.matcher(statement);
    if (table.matches()) {
      return byName(Action.DROP_TABLE, Place.unquote(table.group(1), table.group(2)), null);
    } else if (column.lookingAt()) {
      return byName(
          column.group(3).equals("DROP") ? Action.DROP_COLUMN : Action.CHANGE_COLUMN,
          Place.unquote(column.group(1), column.group(2)),
          Column.label(0, Place.unquote(column.group(4))));
    }
    return OF_OTHER.matcher(statement).lookingAt()
        ? byName(Action.DROP_OTHER, new Place("", ""), null)
        : Optional.empty();
  }

  private static Optional<PendingDdl> byName(Action action, Place place, @Nullable Column column) {
    return Optional.of(new PendingDdl(action, "", place, column, null, null));
  }

  /** The column's table, if the target has it and the source has not dropped it. */
  public Optional<Node> table(SchemaGraph graph) {
    return Optional.ofNullable(node.isEmpty() ? graph.at(place) : graph.find(node))
        .filter(table -> table.applied != null && table.wanted != null);
  }

  public Column member() {
    return requireNonNull(column);
  }
}
