package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.mssql.standin.Column.Period;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Parses and runs DDL on tables. */
final class TableCommands {
  private record KeyName(String column, boolean descending) {}

  private final Tokens tokens;
  private final ExpressionParser expressions;
  private final List<KeyName> key = new ArrayList<>();

  TableCommands(Tokens tokens) {
    this.tokens = tokens;
    expressions = new ExpressionParser(tokens);
  }

  Optional<Command> parse() {
    Command command;
    if (tokens.accept("CREATE TABLE")) {
      command = create(tokens.tableName());
    } else if (tokens.accept("ALTER TABLE")) {
      command = change(tokens.tableName(), alteration());
    } else if (tokens.accept("TRUNCATE TABLE")) {
      command = change(tokens.tableName(), TableChanges::truncate);
    } else if (tokens.accept("DROP TABLE")) {
      TableName name = tokens.tableName();
      command = Command.ddl((session, database) -> database.drop(database.table(name)));
    } else if (tokens.accept("EXEC sp_rename")) {
      command = rename();
    } else {
      return Optional.empty();
    }
    return Optional.of(command);
  }

  private static Command change(TableName name, Function<TableChanges, Table> change) {
    return Command.ddl(
        (session, database) ->
            database.define(change.apply(new TableChanges(database.table(name), session))));
  }

  private Command create(TableName name) {
    List<Column> written =
        tokens.parenthesized(this::element).stream().flatMap(Optional::stream).toList();
    return Command.ddl(
        (session, database) -> {
          if (database.find(name).isPresent()) {
            throw new SqlError(2714, "There is already an object named '" + name + "'.");
          }
          List<Column> columns = new ArrayList<>();
          for (Column column : written) {
            Column typed = TableChanges.resolved(column, columns, session);
            columns.add(typed.identified(columns.size() + 1, column.name()));
          }
          List<Table.KeyPart> parts = new ArrayList<>();
          for (KeyName part : key) {
            int place = Column.placeOf(columns, part.column());
            columns.set(place, columns.get(place).typed(columns.get(place).type(), false));
            parts.add(new Table.KeyPart(place + 1, part.descending()));
          }
          database.define(Table.create(database.nextNumber(), name, columns, parts));
        });
  }

  private Optional<Column> element() {
    if (tokens.accept("PERIOD FOR SYSTEM_TIME")) {
      tokens.parenthesized(tokens::name);
      return Optional.empty();
    } else if (!tokens.accept("PRIMARY KEY")) {
      return Optional.of(column());
    }
    key.addAll(tokens.parenthesized(() -> new KeyName(tokens.name(), tokens.accept("DESC"))));
    return Optional.empty();
  }

  private Column column() {
    String name = tokens.name();
    if (tokens.accept("AS")) {
      Optional<Expression> definition = Optional.of(expressions.value());
      return new Column(0, name, SqlType.INT, true, definition, true, false, false, Period.NONE);
    }
    SqlType type = expressions.type();
    if (tokens.accept("COLLATE")) {
      type = type.collate(new Collation(tokens.name()));
    }
    Period period = period();
    boolean masked = tokens.accept("MASKED WITH ( FUNCTION = 'default()' )");
    boolean encrypted =
        tokens.accept(
            "ENCRYPTED WITH ( COLUMN_ENCRYPTION_KEY = cek , ENCRYPTION_TYPE = RANDOMIZED , ALGORITHM = 'AEAD_AES_256_CBC_HMAC_SHA_256' )");
    boolean nullable = tokens.accept("NULL") || !tokens.accept("NOT NULL");
    Optional<Expression> fallback =
        tokens.accept("DEFAULT") ? Optional.of(expressions.value()) : Optional.empty();
    if (tokens.accept("PRIMARY KEY")) {
      key.add(new KeyName(name, false));
    }
    return new Column(0, name, type, nullable, fallback, false, masked, encrypted, period);
  }

  private Period period() {
    if (tokens.accept("GENERATED ALWAYS AS ROW START")) {
      return new Period(Period.START, tokens.accept("HIDDEN"));
    }
    return tokens.accept("GENERATED ALWAYS AS ROW END")
        ? new Period(Period.END, tokens.accept("HIDDEN"))
        : Period.NONE;
  }

  private Function<TableChanges, Table> alteration() {
    if (tokens.accept("ENABLE CHANGE_TRACKING")) {
      return TableChanges::track;
    } else if (tokens.accept("DISABLE CHANGE_TRACKING")) {
      return TableChanges::untrack;
    } else if (tokens.accept("DROP COLUMN")) {
      String name = tokens.name();
      return table -> table.drop(name);
    } else if (tokens.accept("ALTER COLUMN")) {
      Column column = column();
      return table -> table.retype(column);
    } else if (tokens.accept("ADD PRIMARY KEY")) {
      List<String> names = tokens.parenthesized(tokens::name);
      return table -> table.addKey(names);
    }
    tokens.expect("ADD");
    Column column = column();
    return table -> table.add(column);
  }

  private Command rename() {
    List<String> arguments = tokens.separatedBy(",", tokens::text);
    Tokens object = new Tokens(arguments.get(0));
    TableName name = object.tableName();
    String newName = arguments.get(1);
    if (!arguments.subList(2, arguments.size()).equals(List.of("COLUMN"))) {
      return change(name, table -> table.rename(newName));
    }
    object.expect(".");
    String column = object.name();
    return change(name, table -> table.rename(column, newName));
  }
}
