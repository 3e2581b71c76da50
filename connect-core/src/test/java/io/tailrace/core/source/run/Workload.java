package io.tailrace.core.source.run;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.model.Table.Column;
import io.tailrace.core.source.run.SimulatedDatabase.Event;
import io.tailrace.core.source.run.SimulatedDatabase.Heap;
import io.tailrace.core.source.run.SimulatedDatabase.Kind;
import io.tailrace.core.source.run.SimulatedDatabase.Transaction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * Makes up a source's transactions. A table has a key, a value whose column is renamed, a large
 * value that most updates leave unsent, and at times a fourth column.
 */
final class Workload {
  /**
   * The name of a key with which a table needs an exact scan, though its layouts do not show it.
   */
  static final String DEFERRABLE_KEY = "deferrable";

  private static final int LARGE = 2;

  private final Conditions conditions;
  private final Random random;
  private int tablesMade;

  /** Gives values, names and file numbers that have never been used. */
  private int serial = 3;

  Workload(Conditions conditions) {
    this.conditions = conditions;
    random = conditions.random;
  }

  Transaction first() {
    Map<String, Heap> tables = new TreeMap<>();
    while (tablesMade < conditions.tables) {
      Heap heap = create();
      List<String> rows = new ArrayList<>();
      for (int key = 0; key < conditions.keys; key++) {
        if (!conditions.oneIn(3)) {
          rows.add(row(heap, (char) ('0' + key)).text());
        }
      }
      tables.put(heap.table().id(), rewritten(heap.table(), heap.content().with(rows)));
    }
    return new Transaction(List.of(), tables);
  }

  /** Changes the tables that it is given. */
  Transaction next(Map<String, Heap> tables) {
    List<Event> events = new ArrayList<>();
    int most = conditions.oneIn(10) ? 10 * conditions.statements : conditions.statements;
    for (int left = 1 + random.nextInt(most); left > 0; left--) {
      Heap heap = List.copyOf(tables.values()).get(random.nextInt(tables.size()));
      events.add(
          !conditions.windows && conditions.oneIn(conditions.ddlOneIn)
              ? alter(tables, heap)
              : change(tables, heap));
    }
    return new Transaction(events, tables);
  }

  private Event change(Map<String, Heap> tables, Heap heap) {
    Change change = heap.table().key().isEmpty() ? keylessChange(heap) : keyedChange(heap);
    Map<Character, Integer> places = new HashMap<>(heap.places());
    places.put(Content.key(change.row().text()), random.nextInt(size(heap.table()) + 2));
    tables.put(
        heap.table().id(),
        new Heap(heap.table(), heap.content().after(change), heap.file(), places));
    return new Event(Kind.CHANGE, heap.table(), change);
  }

  private Change keylessChange(Heap heap) {
    Layout layout = heap.table().layout();
    char key = key();
    String old = Content.find(heap.content().rows(), key);
    Row row = old == null ? row(heap, key) : new Row(old, layout.fields().size());
    return Change.of(
        old == null || conditions.oneIn(3) ? Operation.INSERT : Operation.DELETE, layout, row);
  }

  private Change keyedChange(Heap heap) {
    Layout layout = heap.table().layout();
    char key = key();
    if (Content.find(heap.content().rows(), key) == null) {
      return Change.of(Operation.INSERT, layout, row(heap, key));
    }
    String[] fields = new String[layout.fields().size()];
    Arrays.fill(fields, Row.UNSENT);
    fields[0] = Character.toString(key);
    Row old = new Row(String.join("\t", fields), fields.length);
    if (conditions.oneIn(3)) {
      return Change.of(Operation.DELETE, layout, old);
    }
    char other = key();
    boolean moves = Content.find(heap.content().rows(), other) == null;
    fields = row(heap, moves ? other : key).fields();
    fields[LARGE] = conditions.oneIn(4) ? fields[LARGE] : Row.UNSENT;
    Row row = new Row(String.join("\t", fields), fields.length);
    return new Change(Operation.UPDATE, layout, row, moves ? old : null);
  }

  private char key() {
    return (char) ('0' + random.nextInt(conditions.keys));
  }

  private Row row(Heap heap, char key) {
    String[] values = new String[heap.table().columns().size()];
    Arrays.fill(values, Integer.toString(++serial));
    values[0] = Character.toString(key);
    return Row.of(values);
  }

  private Event alter(Map<String, Heap> tables, Heap old) {
    Kind kind = Kind.values()[1 + random.nextInt(Kind.values().length - 1)];
    kind = kind == Kind.DROP && tables.size() == 1 ? Kind.CREATE : kind;
    Content content = old.content();
    List<Column> columns = new ArrayList<>(content.columns());
    if (kind == Kind.RENAME_COLUMN || kind == Kind.REWRITE) {
      columns.set(1, new Column(2, "v" + ++serial, "text", true));
    } else if (kind == Kind.CHANGE_TYPE) {
      columns.set(LARGE, new Column(3, "large", "character varying(" + ++serial + ")", true));
    } else if (kind == Kind.ADD_OR_DROP_COLUMN && columns.size() > 3) {
      columns.remove(3);
    } else if (kind == Kind.ADD_OR_DROP_COLUMN) {
      columns.add(new Column(++serial, "extra", "text", false, "default"));
    }
    Table table = describe(old.table().id(), columns, old.table().key());
    content = content.reshaped(table.columns());
    Heap heap =
        switch (kind) {
          case TRUNCATE -> rewritten(table, content.with(List.of()));
          case REWRITE ->
              rewritten(table, content.with(content.rows().stream().map(it -> it + "r").toList()));
          case VACUUM_FULL -> rewritten(table, content);
          case CREATE -> create();
          default -> new Heap(table, content, old.file(), old.places());
        };
    tables.put(heap.table().id(), heap);
    if (kind == Kind.DROP) {
      tables.remove(table.id());
    }
    return new Event(kind, heap.table(), null);
  }

  private Heap create() {
    boolean exact = !conditions.windows && conditions.oneIn(conditions.exactOneIn);
    String key = exact ? DEFERRABLE_KEY : "k";
    List<Column> columns =
        List.of(
            new Column(1, key, "text", true),
            new Column(2, "v", "text", true),
            new Column(3, "large", "text", true));
    boolean keyless = exact && !conditions.oneIn(3);
    Table table = describe("t" + tablesMade++, columns, keyless ? List.of() : List.of(key));
    return rewritten(table, new Content(columns, List.of()));
  }

  private Heap rewritten(Table table, Content content) {
    Map<Character, Integer> places = new HashMap<>();
    content.rows().forEach(row -> places.put(Content.key(row), random.nextInt(size(table))));
    return new Heap(table, content, ++serial, places);
  }

  /** One table of the family takes longer, so that the other's end must wait. */
  private static int size(Table table) {
    return table.id().equals("t1") ? 24 : 10;
  }

  private static Table describe(String id, List<Column> columns, List<String> key) {
    Table plain = Table.plain(id, "s", id, columns, key, "f");
    return new Table(id, "s", id, columns, key, "f", id.equals("t1") ? "t0" : id, plain.details());
  }
}
