package io.tailrace.cli.config;

import io.tailrace.cli.control.CommandException;
import io.tailrace.core.config.NamePattern;
import io.tailrace.core.config.Selection;
import java.util.List;
import org.apache.kafka.common.config.ConfigException;

/** Table names on the command line, which are written as in {@code tables.include}. */
public final class TableNames {
  private TableNames() {}

  /** Each argument is a name or a list of them. An empty one would stand for every table. */
  public static List<NamePattern> parse(List<String> arguments) {
    return arguments.stream().flatMap(argument -> parse(argument).stream()).toList();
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
