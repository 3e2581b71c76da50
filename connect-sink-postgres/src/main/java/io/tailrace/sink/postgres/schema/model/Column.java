package io.tailrace.sink.postgres.schema.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tailrace.sink.postgres.table.Tombstones;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column, an attribute of a composite type, or a label of an enum.
 *
 * @param name as on the target
 * @param type a {@link Template}; empty for a label
 * @param collation a template that starts with {@code COLLATE}, or empty
 * @param generation a template that starts with {@code GENERATED}, or empty
 * @param missing the value of rows that are older than the column
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Column(
    long id,
    String name,
    String type,
    String collation,
    String generation,
    @Nullable String missing) {

  /** How stored templates may spell a multirange: by its range's schema, and its own name. */
  private static final Pattern SPELLED_OUT =
      Pattern.compile("\0SCHEMA - 0 (t\\d+)\0\\.\"(?:[^\"]|\"\")*+\"");

  /** The columns that soft deletes add. No column of a source has a negative id. */
  public static final List<Column> TOMBSTONES =
      List.of(
          new Column(-1, Tombstones.DELETED, "boolean", "", "", null),
          new Column(-2, Tombstones.POSITION, "text", "", "", null),
          new Column(-3, Tombstones.SYNCED_AT, "timestamp with time zone", "", "", null));

  public static Column label(long id, String name) {
    return new Column(id, name, "", "", "", null);
  }

  public Column named(String newName) {
    return new Column(id, newName, type, collation, generation, missing);
  }

  public boolean generated() {
    return !generation.isEmpty();
  }

  /** The parenthesized expression of a generated column. */
  public String expression() {
    return generation.substring(generation.indexOf('('), generation.lastIndexOf(' '));
  }

  /** Ignores the schemas of operators, which stored templates may hold as text. */
  public boolean generatedLike(Column other) {
    String schema = "(?<=OPERATOR\\()[^)]*\\.";
    return generation.replaceAll(schema, "").equals(other.generation.replaceAll(schema, ""));
  }

  public boolean sameTypeAs(Column other) {
    return (type.equals(other.type) || currentType().equals(other.currentType()))
        && collation.equals(other.collation);
  }

  public boolean sameAs(@Nullable Column other) {
    return other != null
        && id == other.id
        && name.equals(other.name)
        && sameTypeAs(other)
        && generation.equals(other.generation);
  }

  /** The template of what follows the name where the column is declared. */
  public String definition() {
    return String.join(" ", type, collation, generation, clauses()).strip();
  }

  /** The NOT NULL and the default that are declared with it. Only tombstone columns have any. */
  public String clauses() {
    return id == -1 ? "NOT NULL DEFAULT false" : id == -3 ? "NOT NULL DEFAULT now()" : "";
  }

  private String currentType() {
    Matcher stored = SPELLED_OUT.matcher(type);
    return stored.lookingAt()
        ? Template.name(ItemIds.multirange(stored.group(1))) + type.substring(stored.end())
        : type;
  }
}
