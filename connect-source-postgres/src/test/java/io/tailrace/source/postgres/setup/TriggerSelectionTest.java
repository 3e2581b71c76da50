package io.tailrace.source.postgres.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.selection.Selection;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.config.CatalogSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The event triggers select new tables in SQL, and must agree with {@link Selection}. */
class TriggerSelectionTest {
  private static final String TABLES =
      """
      CREATE SCHEMA other; CREATE SCHEMA "My.Shop";
      CREATE TABLE orders (); CREATE TABLE "Orders" (); CREATE TABLE orders_old (); CREATE TABLE other.orders ();
      CREATE TABLE "My.Shop"."a*b" (); CREATE TABLE "My.Shop"."a+b" (); CREATE TABLE "My.Shop".ab ();
      CREATE TABLE "two\nlines" (); CREATE TABLE été (); CREATE TABLE "ÉTÉ" (); CREATE TABLE tailrace.mine ();
      CREATE TABLE heir () INHERITS (orders);
      CREATE TABLE root (n int) PARTITION BY LIST (n);
      CREATE TABLE other.branch PARTITION OF root FOR VALUES IN (1, 2) PARTITION BY LIST (n);
      CREATE TABLE other.leaf1 PARTITION OF other.branch FOR VALUES IN (1);
      CREATE TABLE other.leaf2 PARTITION OF other.branch FOR VALUES IN (2);
      CREATE TABLE other.leaf3 PARTITION OF root FOR VALUES IN (3)
      """;

  /** Each is {@code tables.include}, a bar, and {@code tables.exclude}. */
  private static final List<String> RULES =
      List.of(
          "|",
          "PUBLIC.ORDERS|",
          "public.\"Orders\"|",
          "*.orders*|*.*_old, other.*",
          "|public.orders",
          "\"My.Shop\".\"a*b\"|",
          "\"My.Shop\".a+b|",
          "\"My.Shop\".a*b|*.\"ab\"",
          "*.two*|",
          "*.\"été\"|",
          "*.été|",
          "PUBLIC.É*|",
          "|*.ÉtÉ",
          "public.root|",
          "public.root|other.branch",
          "other.branch|*.leaf1",
          "other.*|public.root");

  /** Most encodings lack some cases of a letter, such as the long s and the Kelvin sign. */
  @ParameterizedTest
  @ValueSource(strings = {"UTF8", "LATIN1", "WIN1254", "EUC_JP", "SQL_ASCII"})
  void theTriggersPublishTheNewTablesThatTheSelectionHas(String encoding) throws SQLException {
    String name = "selecting_" + encoding.toLowerCase(Locale.ROOT);
    TestServer.shared()
        .database("postgres")
        .execute(
            "CREATE DATABASE %s TEMPLATE template0 LOCALE 'C' ENCODING %s"
                .formatted(name, encoding));
    try (TestDatabase database = TestServer.shared().database(name)) {
      compare(database);
    }
  }

  private static void compare(TestDatabase database) throws SQLException {
    database.execute(TriggerInstaller.script());
    try (Connection connection = database.connect()) {
      Map<String, CatalogSettings> connectors = new LinkedHashMap<>();
      for (String rules : RULES) {
        String[] lists = rules.split("\\|", -1);
        CatalogSettings settings =
            new Capture(database, "tables.include=" + lists[0], "tables.exclude=" + lists[1])
                .settings()
                .catalog();
        new PublicationKeeper(settings).create(connection);
        ConnectorRegistry.register(connection, settings);
        connectors.put(rules, settings);
      }

      database.execute(TABLES);

      List<CatalogObject> tables =
          CatalogObject.all(connection).stream().filter(CatalogObject::isTable).toList();
      connectors.forEach(
          (rules, settings) ->
              assertThat(
                      database.query(
                          "SELECT schemaname || '.' || tablename FROM pg_publication_tables WHERE pubname = ?",
                          settings.publication()))
                  .as(rules)
                  .isNotEmpty()
                  .hasSameElementsAs(
                      tables.stream()
                          .filter(table -> table.status().isSelected(settings.selection()))
                          .map(CatalogObject::label)
                          .toList()));
    }
  }
}
