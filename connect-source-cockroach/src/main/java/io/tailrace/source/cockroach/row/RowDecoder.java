package io.tailrace.source.cockroach.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.catalog.ColumnType;
import io.tailrace.source.cockroach.feed.FeedJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decodes the rows and keys of one table, from the feed and from queries alike. */
public final class RowDecoder {
  private static final String JSON_NULL_MARK = "{\"__crdb_json_null__\":true}";

  private final CockroachTable table;
  private final Layout layout;
  private final List<CockroachTable.Column> key;
  private final Map<String, Integer> places = new HashMap<>();

  public RowDecoder(CockroachTable table) {
    this.table = table;
    layout = table.description().layout();
    key = table.key();
    table.columns().forEach(column -> places.put(column.name(), places.size()));
  }

  public CockroachTable table() {
    return table;
  }

  public Layout layout() {
    return layout;
  }

  /**
   * A row from the feed.
   *
   * @param marksJsonNull whether the feed writes JSON's null differently from SQL's
   * @return null if the feed leaves doubt: a column is missing, or a null could be either kind
   */
  public @Nullable Row fromFeed(byte[] object, boolean marksJsonNull) {
    @Nullable String[] values = new String[places.size()];
    int found = 0;
    try (JsonParser json = FeedJson.parser(object)) {
      json.nextToken();
      for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
        json.nextToken();
        Integer place = places.get(name);
        if (place == null) {
          json.skipChildren();
          continue;
        }
        CockroachTable.Column column = table.columns().get(place);
        String value = value(json, column);
        // The mark is a value that a column could really hold.
        if (column.type().form() == ColumnType.Form.JSON
            && Objects.equals(value, marksJsonNull ? JSON_NULL_MARK : null)) {
          return null;
        }
        values[place] = value;
        found++;
      }
    } catch (IOException e) {
      throw unreadable("a row", e);
    }
    Row.Builder row = new Row.Builder();
    for (String value : values) {
      row.add(value);
    }
    return found == values.length ? row.build() : null;
  }

  /**
   * A row from a query: an array of all columns.
   *
   * @param jsonNulls the columns whose null is JSON's
   */
  Row fromQuery(byte[] array, BitSet jsonNulls) {
    Row.Builder row = new Row.Builder();
    try (JsonParser json = FeedJson.parser(array)) {
      json.nextToken();
      for (int i = 0; i < places.size(); i++) {
        json.nextToken();
        String value = value(json, table.columns().get(i));
        row.add(value == null && jsonNulls.get(i) ? "null" : value);
      }
    } catch (IOException e) {
      throw unreadable("a row", e);
    }
    return row.build();
  }

  /** The values of the table's key, from a feed's array with or without the shard. */
  public List<String> key(String array) {
    List<String> parts = new ArrayList<>();
    try (JsonParser json = FeedJson.parser(array.getBytes(UTF_8))) {
      json.nextToken();
      boolean hasShard = length(array) != key.size();
      for (CockroachTable.IndexPart part : table.index()) {
        if (hasShard || !part.shard()) {
          json.nextToken();
          String value = Objects.requireNonNullElse(value(json, part.column()), "null");
          if (!part.shard()) {
            parts.add(value);
          }
        }
      }
    } catch (IOException e) {
      throw unreadable("a key", e);
    }
    return parts;
  }

  /** A row of which only the key is known. */
  public Row keyOnly(String array) {
    List<String> values = key(array);
    Row.Builder row = new Row.Builder();
    for (CockroachTable.Column column : table.columns()) {
      int part = key.indexOf(column);
      if (part < 0) {
        row.addField(Row.UNSENT);
      } else {
        row.add(values.get(part));
      }
    }
    return row.build();
  }

  private int length(String array) throws IOException {
    int length = 0;
    try (JsonParser json = FeedJson.parser(array.getBytes(UTF_8))) {
      for (json.nextToken(); json.nextToken() != JsonToken.END_ARRAY; json.skipChildren()) {
        length++;
      }
    }
    if (length != key.size() && length != table.index().size()) {
      throw PositionLostException.expired(
          "the changefeed has a key of %d parts for table %s, whose key has %d"
              .formatted(length, table.label(), key.size()));
    }
    return length;
  }

  private @Nullable String value(JsonParser json, CockroachTable.Column column) {
    try {
      return PostgresText.read(json, column.type());
    } catch (IOException | RuntimeException e) {
      throw unreadable("column " + column.name(), e);
    }
  }

  private BrokenTableException unreadable(String what, Exception cause) {
    return new BrokenTableException(
        "Cannot read %s of table %s: %s. Correct the value, or leave the column out with columns.exclude; then run `tailrace resync` for the table."
            .formatted(what, table.label(), cause.getMessage()));
  }
}
