package io.tailrace.cli.verify.plan;

import io.tailrace.cli.verify.plan.TableDefinition.Column;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.config.Naming;
import java.util.List;
import java.util.Map;

/**
 * Columns of {@code regclass} and its kin are compared by their text alone: each side orders them
 * by its own oids, and refuses a name that only the other has.
 */
final class NameValues {
  private NameValues() {}

  /** The source's column, with its names as the target is to spell them. */
  static Column ofSource(Column column, Naming naming) {
    return compared(column, naming, List.copyOf(naming.schemas().entrySet()));
  }

  static Column ofTarget(Column column, Naming naming) {
    return compared(column, naming, List.of());
  }

  private static Column compared(
      Column column, Naming naming, List<Map.Entry<String, String>> schemas) {
    if (!column.builtIn() || !column.typeName().startsWith("reg")) {
      return column;
    }
    if (naming.equals(Naming.SAME) || column.typeName().startsWith("regrole")) {
      return column.readAs(column.value());
    }
    String text = "translate(" + column.value() + "::text, '\"\\', '')";
    String end = column.typeName().startsWith("regnamespace") ? "(?=[,}]|$)" : "(?=\\.)";
    // Through marks, since one schema may be mapped to the name of another.
    for (int i = 0; i < schemas.size(); i++) {
      String name = unquoted(schemas.get(i).getKey()).replaceAll("\\p{Punct}", "\\\\$0");
      text =
          "regexp_replace(%s, %s, '\"%d\"', 'g')"
              .formatted(text, Quote.literal("(?<![^{,(])" + name + end), i);
    }
    for (int i = 0; i < schemas.size(); i++) {
      text =
          "replace(%s, '\"%d\"', %s)"
              .formatted(text, i, Quote.literal(unquoted(schemas.get(i).getValue())));
    }
    return column.readAs(naming.lowerCase() ? "lower(" + text + ")" : text);
  }

  private static String unquoted(String name) {
    return name.replaceAll("[\"\\\\]", "");
  }
}
