package io.tailrace.sink.postgres.schema.oid;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.translate.RegType;
import io.tailrace.sink.postgres.schema.translate.ValueForm;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads from the target's catalog which columns hold names of objects, and where. */
final class ValueFormReader {
  private static final Pattern NAME_TYPE = Pattern.compile("\\b(reg[a-z]+|aclitem|name)\\b");

  private static final String TYPE =
      """
      SELECT oid::regtype, CASE WHEN typtype = 'b' AND typcategory = 'A' THEN 'a' ELSE typtype END,
        CASE typtype
          WHEN 'b' THEN typelem::text
          WHEN 'd' THEN typbasetype::text
          WHEN 'c' THEN (SELECT string_agg(atttypid::text, ' ' ORDER BY attnum) FROM pg_attribute
                          WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped)
          ELSE (SELECT rngsubtype::text FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) END
      FROM pg_type t WHERE oid = %s""";

  private static final String COLUMNS =
      """
      SELECT attname, atttypid, format_type(atttypid, -1) FROM pg_attribute
      WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped AND attgenerated = ''""";

  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final DdlMode mode;
  private final Map<String, Optional<ValueForm>> types = new HashMap<>();
  private long typesReadAt = -1;

  /** A column that holds names, with its type as a cast spells it. */
  record Holder(String name, ValueForm form, String type) {}

  ValueFormReader(SchemaGraph graph, DdlExecutor ddl, DdlMode mode) {
    this.graph = graph;
    this.ddl = ddl;
    this.mode = mode;
  }

  /**
   * By name, those columns of a table or a staging table that hold names. Most tables cost no
   * query.
   */
  Map<String, Holder> columns(Node table) throws SQLException {
    Map<String, Holder> columns = new LinkedHashMap<>();
    boolean usersTypes = mode == DdlMode.NONE && table.details() instanceof TableDetails;
    if (table.applied != null && (usersTypes || mayHoldNames(table))) {
      for (List<String> column : ddl.catalog().rows(COLUMNS.formatted(Probes.oid(table.where())))) {
        String name = column.get(0);
        form(column.get(1)).ifPresent(it -> columns.put(name, new Holder(name, it, column.get(2))));
      }
    }
    return columns;
  }

  /** The form of a column that a table is about to get. */
  Optional<ValueForm> of(Node table, Column column) throws SQLException {
    return mayHoldNames(column.type())
        ? form("to_regtype(" + Quote.literal(graph.names().render(table, column.type())) + ")")
        : Optional.empty();
  }

  private boolean mayHoldNames(Node type) {
    Item item = type.applied;
    if (item == null || item.kind() == Kind.ENUM || item.kind() == Kind.EXTENSION) {
      return false;
    }
    return item.shape() == null
        ? item.kind() == Kind.VIEW || mayHoldNames(item.statements().create())
        : item.columns().stream().anyMatch(column -> mayHoldNames(column.type()));
  }

  private boolean mayHoldNames(String template) {
    return NAME_TYPE.matcher(template).find()
        || Template.references(template).stream()
            .map(reference -> graph.find(reference.id()))
            .anyMatch(type -> type != null && mayHoldNames(type));
  }

  private Optional<ValueForm> form(String oid) throws SQLException {
    if (typesReadAt != ddl.count()) {
      typesReadAt = ddl.count();
      types.clear();
    }
    if (!types.containsKey(oid)) {
      List<List<String>> found = ddl.catalog().rows(TYPE.formatted(oid));
      types.put(oid, found.isEmpty() ? Optional.empty() : read(found.get(0)));
    }
    return types.getOrDefault(oid, Optional.empty());
  }

  private Optional<ValueForm> read(List<String> type) throws SQLException {
    String kind = type.get(1);
    if (type.get(0).equals(RegType.NAME.sql())) {
      return Optional.of(new ValueForm.Name(RegType.NAME));
    }
    if (kind.equals("b") || type.get(2).isEmpty()) {
      return RegType.named(type.get(0)).map(ValueForm.Name::new);
    }
    List<Optional<ValueForm>> parts = new ArrayList<>();
    for (String part : type.get(2).split(" ", -1)) {
      parts.add(form(part));
    }
    if (parts.stream().allMatch(Optional::isEmpty)) {
      return Optional.empty();
    }
    return switch (kind) {
      case "a" -> parts.get(0).map(ValueForm.Array::new);
      case "c" -> Optional.of(new ValueForm.Composite(parts));
      case "d" -> parts.get(0);
      default ->
          parts.get(0).filter(ValueForm::holdsOids).map(it -> new ValueForm.Name(RegType.RANGE));
    };
  }
}
