package io.tailrace.cli.config;

import static java.util.stream.Collectors.joining;

import io.tailrace.cli.control.CommandException;
import io.tailrace.core.selection.NamePattern;
import io.tailrace.core.selection.Selection;
import io.tailrace.postgres.Quote;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;

/** Table names on the command line, which are written as in {@code tables.include}. */
public final class TableNames {
  private TableNames() {}

  /** Each argument is a name or a list of them. An empty one would stand for every table. */
  public static List<NamePattern> parse(List<String> arguments) {
    return arguments.stream().flatMap(argument -> parse(argument).stream()).toList();
  }

  /** The argument for a table that is known as {@code schema.table}, in a schema without a dot. */
  public static String exactly(String label) {
    return Stream.of(label.split("\\.", 2))
        .map(part -> part.matches("[a-z_0-9]+") ? part : Quote.name(part))
        .collect(joining("."));
  }

  private static List<NamePattern> parse(String argument) {
    String problem =
        "'%s' is not of the form %s, such as public.orders or public.*."
            .formatted(argument, Selection.TABLE_FORM);
    if (argument.isBlank()) {
      throw new CommandException(problem);
    }
    try {
      return NamePattern.parseList(Selection.INCLUDE, argument, Selection.TABLE_FORM);
    } catch (ConfigException e) {
      throw new CommandException(problem, e);
    }
  }
}
