package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.mssql.standin.Database.Options;
import io.tailrace.testing.mssql.standin.Database.Retention;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Parses and runs the statements on databases, backups, logins and permissions. */
final class AdminCommands {
  private final Tokens tokens;

  AdminCommands(Tokens tokens) {
    this.tokens = tokens;
  }

  Optional<Command> parse() {
    return onDatabases().or(this::onSecurity);
  }

  private Optional<Command> onDatabases() {
    Consumer<Instance> action;
    if (tokens.accept("CREATE DATABASE")) {
      String name = tokens.name();
      action = instance -> instance.createDatabase(name);
    } else if (tokens.accept("DROP DATABASE")) {
      String name = tokens.name();
      action = instance -> instance.dropDatabase(name);
    } else if (tokens.accept("ALTER DATABASE")) {
      action = alterDatabase(tokens.name());
    } else if (tokens.accept("BACKUP DATABASE")) {
      String name = tokens.name();
      String file = textBetween("TO DISK =", "WITH INIT");
      action = instance -> instance.backUp(instance.database(name), file);
    } else if (tokens.accept("RESTORE DATABASE")) {
      String name = tokens.name();
      String file = textBetween("FROM DISK =", "WITH REPLACE");
      action = instance -> instance.restore(instance.database(name), file);
    } else {
      return Optional.empty();
    }
    return Optional.of(Command.of(session -> action.accept(session.instance())));
  }

  private String textBetween(String before, String after) {
    tokens.expect(before);
    String text = tokens.text();
    tokens.expect(after);
    return text;
  }

  private Consumer<Instance> alterDatabase(String name) {
    tokens.expect("SET");
    UnaryOperator<Options> option = option();
    boolean disconnect = tokens.accept("WITH ROLLBACK IMMEDIATE");
    return instance -> {
      Database database = instance.database(name);
      if (disconnect) {
        instance.disconnect(database);
      }
      database.alter(() -> database.set(option.apply(database.options())));
    };
  }

  private UnaryOperator<Options> option() {
    if (tokens.accept("CHANGE_TRACKING")) {
      boolean on = !tokens.accept("=") || tokens.onOrOff();
      Optional<Retention> tracking = on ? Optional.of(retention()) : Optional.empty();
      return old -> new Options(tracking, old.snapshotIsolation(), old.readOnly());
    } else if (tokens.accept("ALLOW_SNAPSHOT_ISOLATION")) {
      boolean allowed = tokens.onOrOff();
      return old -> new Options(old.tracking(), allowed, old.readOnly());
    } else if (tokens.accept("RESTRICTED_USER") || tokens.accept("MULTI_USER")) {
      return old -> old;
    }
    boolean readOnly = tokens.accept("READ_ONLY");
    if (!readOnly) {
      tokens.expect("READ_WRITE");
    }
    return old -> new Options(old.tracking(), old.snapshotIsolation(), readOnly);
  }

  private Retention retention() {
    if (!tokens.accept("( CHANGE_RETENTION =")) {
      return new Retention(2, 3, true);
    }
    int period = tokens.integer();
    int units = List.of("MINUTES", "HOURS", "DAYS").indexOf(tokens.name()) + 1;
    tokens.expect(", AUTO_CLEANUP =");
    boolean autoCleanup = tokens.onOrOff();
    tokens.expect(")");
    return new Retention(period, units, autoCleanup);
  }

  private Optional<Command> onSecurity() {
    Consumer<Session> action;
    if (tokens.accept("CREATE LOGIN")) {
      String login = tokens.name();
      String password = textBetween("WITH PASSWORD =", ", CHECK_POLICY = OFF");
      action = session -> session.instance().createLogin(login, password);
    } else if (tokens.accept("CREATE USER") || tokens.accept("CREATE SCHEMA")) {
      // Every login is a user of every database, and a schema exists while it has a table.
      tokens.name();
      action = session -> {};
    } else if (tokens.accept("GRANT")) {
      action = grant();
    } else if (tokens.accept("CREATE FUNCTION")) {
      tokens.tableName();
      tokens.expect("( @id int ) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE");
      new ExpressionParser(tokens).condition();
      action = session -> {};
    } else if (tokens.accept("CREATE SECURITY POLICY")) {
      action = securityPolicy();
    } else {
      return Optional.empty();
    }
    return Optional.of(Command.of(action));
  }

  private Consumer<Session> grant() {
    List<String> permissions = tokens.separatedBy(",", this::permission);
    TableName on = tokens.sees("TO") ? Security.DATABASE : securable();
    tokens.expect("TO");
    String login = tokens.name();
    return session -> permissions.forEach(p -> session.database().security().grant(login, p, on));
  }

  private String permission() {
    return Stream.of(Security.SELECT, Security.VIEW_CHANGE_TRACKING, Security.VIEW_DEFINITION)
        .filter(tokens::accept)
        .findFirst()
        .orElseThrow(tokens::refusal);
  }

  private TableName securable() {
    tokens.expect("ON");
    return tokens.accept("SCHEMA ::") ? new TableName(tokens.name(), "") : tokens.tableName();
  }

  private Consumer<Session> securityPolicy() {
    tokens.tableName();
    tokens.expect("ADD FILTER PREDICATE");
    tokens.tableName();
    tokens.parenthesized(tokens::name);
    TableName table = securable();
    return session -> {
      Database database = session.database();
      database.security().filteredTables().add(database.table(table).id());
    };
  }
}
