package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.mssql.standin.Security.Right;
import io.tailrace.testing.mssql.standin.Security.Securable;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Parses and runs the statements on logins, permissions and security policies. */
record SecurityCommands(Tokens tokens) {

  Optional<Command> parse() {
    Consumer<Session> action;
    if (tokens.accept("CREATE LOGIN")) {
      String login = tokens.name();
      String password = tokens.textBetween("WITH PASSWORD =", ", CHECK_POLICY = OFF");
      action = session -> session.instance().createLogin(login, password);
    } else if (tokens.accept("CREATE USER") || tokens.accept("CREATE SCHEMA")) {
      // Every login is a user of every database, and a schema exists while it has a table.
      tokens.name();
      action = session -> {};
    } else if (tokens.accept("GRANT")) {
      action = rights(Security::grant);
    } else if (tokens.accept("DENY")) {
      action = rights(Security::deny);
    } else if (tokens.accept("REVOKE")) {
      action = rights(Security::revoke);
    } else if (tokens.accept("CREATE FUNCTION")) {
      TableName name = tokens.tableName();
      tokens.expect("( @id int ) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE");
      Expression condition = new ExpressionParser(tokens).condition();
      action = session -> session.database().security().define(name, condition);
    } else if (tokens.accept("CREATE SECURITY POLICY")) {
      action = securityPolicy();
    } else if (tokens.accept("ALTER SECURITY POLICY")) {
      tokens.tableName();
      tokens.expect("DROP FILTER PREDICATE ON");
      TableName table = tokens.tableName();
      action = session -> session.database().security().dropFilter(session.database().table(table));
    } else {
      return Optional.empty();
    }
    return Optional.of(Command.of(action));
  }

  private Consumer<Session> rights(BiConsumer<Security, Right> change) {
    List<String> permissions = tokens.separatedBy(",", this::permission);
    Securable on = tokens.accept("ON") ? securable() : Securable.DATABASE;
    tokens.expect("TO");
    String login = tokens.name();
    return session ->
        permissions.forEach(
            each -> change.accept(session.database().security(), new Right(login, each, on)));
  }

  private String permission() {
    return Security.PERMISSIONS.stream()
        .filter(tokens::accept)
        .findFirst()
        .orElseThrow(tokens::refusal);
  }

  private Securable securable() {
    if (tokens.accept("SCHEMA ::")) {
      return new Securable(tokens.name(), "", "");
    }
    TableName table = tokens.tableName();
    return Securable.of(table, tokens.sees("(") ? column() : "");
  }

  private Consumer<Session> securityPolicy() {
    TableName policy = tokens.tableName();
    tokens.expect("ADD FILTER PREDICATE");
    TableName function = tokens.tableName();
    String column = column();
    tokens.expect("ON");
    TableName table = tokens.tableName();
    return session -> {
      Database database = session.database();
      database.security().addFilter(policy, function, database.table(table), column);
    };
  }

  private String column() {
    tokens.expect("(");
    String name = tokens.name();
    tokens.expect(")");
    return name;
  }
}
