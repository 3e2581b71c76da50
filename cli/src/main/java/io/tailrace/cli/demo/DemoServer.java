package io.tailrace.cli.demo;

import io.tailrace.core.runtime.ReservedPorts;
import io.tailrace.postgres.Postmaster;
import io.tailrace.postgres.Queries;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;

/** A throwaway PostgreSQL server on loopback. */
final class DemoServer implements AutoCloseable {
  /** Where in the folder PostgreSQL is unpacked. */
  static final String BINARIES = "postgres";

  private static final String TABLES =
      "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'";

  private final String password;
  private final ReservedPorts ports;
  private final EmbeddedPostgres postgres;

  /** Its superuser can run programs as this process's user, so it has the password in the file. */
  static DemoServer start(Path folder, String name, Path passwordFile) {
    return ReservedPorts.start(1, ports -> new DemoServer(folder, name, passwordFile, ports));
  }

  private DemoServer(Path folder, String name, Path passwordFile, ReservedPorts ports)
      throws IOException {
    this.ports = ports;
    password = Files.readString(passwordFile);
    Redirect log = Redirect.appendTo(folder.resolve(name + ".log").toFile());
    EmbeddedPostgres.Builder builder =
        EmbeddedPostgres.builder()
            .setOverrideWorkingDirectory(folder.resolve(BINARIES).toFile())
            .setDataDirectory(folder.resolve(name))
            .setCleanDataDirectory(false)
            .setPort(ports.get(0))
            .setRegisterShutdownHook(false)
            .setPGStartupWait(Duration.ofMinutes(2))
            .setOutputRedirector(log)
            .setErrorRedirector(log)
            // These become options of initdb, whatever their names.
            .setLocaleConfig("auth", "scram-sha-256")
            .setLocaleConfig("pwfile", passwordFile.toString())
            .setConnectConfig("password", password)
            // Another program on the port cannot ask for the password in clear.
            .setConnectConfig("requireAuth", "scram-sha-256")
            .setServerConfig("listen_addresses", "127.0.0.1")
            .setServerConfig("wal_level", "logical");
    postgres = Postmaster.start(folder.resolve(name), ports.get(0), builder::start);
  }

  /** Without the password. */
  String url() {
    return "postgresql://postgres@127.0.0.1:" + postgres.getPort() + "/postgres";
  }

  String urlWithPassword() {
    return url().replace("@", ":" + password + "@");
  }

  Connection connect() throws SQLException {
    return postgres.getPostgresDatabase().getConnection();
  }

  /** The number of rows of each table, by name. */
  Map<String, Long> rowCounts() throws SQLException {
    try (Connection connection = connect()) {
      Map<String, Long> counts = new TreeMap<>();
      for (String table : Queries.texts(connection, TABLES)) {
        String count = "SELECT count(*) FROM " + table;
        counts.put(table, Queries.list(connection, count, row -> row.getLong(1)).get(0));
      }
      return counts;
    }
  }

  @Override
  public void close() throws IOException {
    try (ports) {
      postgres.close();
    }
  }
}
