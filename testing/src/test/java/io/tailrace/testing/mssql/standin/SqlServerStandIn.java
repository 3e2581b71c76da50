package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.standin.Listener;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The stand-in's listener on a loopback port, and the controls that a real server lacks. */
public final class SqlServerStandIn {
  private final Instance instance = new Instance(this::disconnect);
  private final Set<TdsConnection> connections = ConcurrentHashMap.newKeySet();
  private final Map<Database, Interference> interferences = new ConcurrentHashMap<>();

  private final String address;

  /** Starts a server with the database {@code master} and the login {@code sa}. */
  public SqlServerStandIn(String password) {
    instance.createDatabase("master");
    instance.createLogin(Security.OWNER, password);
    address = Listener.start("sql-server-stand-in", this::serve);
  }

  /** The JDBC URL, without a database or a login. */
  public String url() {
    return "jdbc:sqlserver://" + address + ";encrypt=false";
  }

  /** Chooses a database's answers to the unconfirmed points. */
  public void behave(String database, Behaviour behaviour) {
    instance.database(database).behave(behaviour);
  }

  /** Replaces what is done to the statements on a database. */
  public void interfere(String database, Interference interference) {
    interferences.put(instance.database(database), interference);
  }

  /** Removes a table's history up to the current version, as if its retention had run out. */
  public void cleanUp(String database, String table) {
    instance.database(database).cleanUp(each -> each.name().name().equals(table));
  }

  /** The number of open connections of logins other than the owner. */
  public long clients(String database) {
    return connectionsTo(instance.database(database))
        .flatMap(connection -> connection.session().stream())
        .filter(session -> !session.login().equals(Security.OWNER))
        .count();
  }

  private void serve(Socket client) throws IOException {
    TdsConnection connection =
        new TdsConnection(
            client, instance, database -> interferences.getOrDefault(database, Interference.NONE));
    connections.add(connection);
    try {
      connection.serve();
    } finally {
      connections.remove(connection);
    }
  }

  private void disconnect(Database database) {
    connectionsTo(database).forEach(TdsConnection::close);
  }

  private Stream<TdsConnection> connectionsTo(Database database) {
    return connections.stream()
        .filter(each -> each.session().filter(s -> s.database().equals(database)).isPresent());
  }
}
