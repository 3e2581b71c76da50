package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import java.util.List;

/**
 * A table that can be mirrored.
 *
 * @param id its oid
 * @param columns those that are mirrored
 * @param index its primary index: the key, with the shard or the region if it has one
 * @param indexOid changes when the server truncates the table or rewrites its rows
 */
public record CockroachTable(
    String id,
    String schema,
    String name,
    List<Column> columns,
    List<IndexPart> index,
    String indexOid) {

  /** A column. Its id survives a rename and a change of type. */
  public record Column(int id, String name, ColumnType type) {}

  /** A shard is computed from the key's other parts, and is not mirrored. */
  public record IndexPart(Column column, boolean descending, boolean shard) {}

  public List<Column> key() {
    return index.stream().filter(part -> !part.shard()).map(IndexPart::column).toList();
  }

  public String label() {
    return schema + '.' + name;
  }

  public String quotedName() {
    return Quote.name(schema, name);
  }

  /** Whether a feed quotes odd names is not documented, so its name for a table has no quotes. */
  public String feedName() {
    return label().replace("\"", "");
  }

  public boolean hasNameOf(CockroachTable other) {
    return schema.equals(other.schema) && name.equals(other.name);
  }

  public CockroachTable namedAs(CockroachTable other) {
    return new CockroachTable(id, other.schema, other.name, columns, index, indexOid);
  }

  /**
   * Only the key is NOT NULL. A description precedes its window's rows, which may be the ones that
   * make a new constraint hold.
   */
  public Table description() {
    List<Column> key = key();
    return Table.plain(
        id,
        schema,
        name,
        columns.stream()
            .map(
                each ->
                    new Table.Column(each.id, each.name, each.type.postgres(), key.contains(each)))
            .toList(),
        key.stream().map(Column::name).toList(),
        fingerprint());
  }

  private String fingerprint() {
    return shape() + '.' + indexOid;
  }

  /**
   * Whether rows that were mirrored under this fingerprint still hold. Release 0.1.0 stored the
   * shape alone, and had the target round the values of a FLOAT4.
   */
  public boolean matches(String stored) {
    return stored.equals(fingerprint())
        || (stored.equals(shape())
            && columns.stream().noneMatch(column -> column.type.sql().startsWith("FLOAT4")));
  }

  /**
   * How a fingerprint starts: what a feed's rows depend on. Names are part of it, because a feed
   * finds tables and labels values by name.
   */
  public String shape() {
    return Fingerprint.of(
        schema,
        name,
        columns.stream()
            .map(each -> List.of(each.id, each.name, each.type.sql(), each.type.labels()))
            .toList(),
        indexIds());
  }

  public List<Integer> indexIds() {
    return index.stream().map(part -> part.column().id()).toList();
  }
}
