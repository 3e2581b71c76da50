package io.tailrace.testing.mssql.standin;

import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A parsed statement. */
interface Command {
  Result run(Session session);

  /** A statement that returns nothing. */
  static Command of(Consumer<Session> action) {
    return session -> {
      action.accept(session);
      return Result.NONE;
    };
  }

  /** DDL on the session's database. */
  static Command ddl(BiConsumer<Session, Database> action) {
    return of(
        session -> session.database().alter(() -> action.accept(session, session.database())));
  }
}
