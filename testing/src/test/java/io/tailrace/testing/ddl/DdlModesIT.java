package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Catalogs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the sink's settings let it do to a target, and how it stops when it cannot follow. */
class DdlModesIT {
  private final DirectMirror mirror = new DirectMirror();
  private final Warnings warnings = new Warnings();

  @AfterEach
  void close() {
    try (warnings) {
      mirror.close();
    }
  }

  @Test
  void tablesRunsNoCodeOfAnUnprivilegedRole() {
    String role = "tenant_" + mirror.source.name();
    // The target has a function of the same name, so each expression would work if it were carried.
    mirror.target.execute(
        """
        CREATE SCHEMA trap; CREATE SEQUENCE trap.calls;
        CREATE FUNCTION public.hostile(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
          AS $$ BEGIN PERFORM nextval('trap.calls'); RETURN $1; END $$""");
    mirror.source.execute(
        "CREATE ROLE %1$s; GRANT ALL ON SCHEMA public TO %1$s".formatted(role),
        "SET ROLE " + role,
        "CREATE FUNCTION hostile(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1'",
        """
        CREATE TABLE early (id int PRIMARY KEY CONSTRAINT early_check CHECK (hostile(id) > 0),
          n int DEFAULT hostile(1));
        CREATE INDEX early_index ON early (hostile(id));
        INSERT INTO early VALUES (1)""");
    mirror.start().awaitRows("TABLE early", "1|1");

    mirror.source.execute(
        "SET ROLE " + role,
        """
        CREATE DOMAIN guarded AS int DEFAULT hostile(2) CHECK (hostile(VALUE) > 0);
        ALTER TABLE early ADD g guarded,
          ADD x text DEFAULT length(query_to_xml('SELECT public.hostile(3)', true, true, '')::text) > 0;
        CREATE INDEX late_index ON early (id) WHERE hostile(n) > 0;
        INSERT INTO early VALUES (2)""");
    mirror.awaitRows("TABLE early ORDER BY id", "1|1|2|true", "2|1|2|true");
    mirror.target.execute("INSERT INTO early (id) VALUES (3)");

    assertThat(mirror.target.queryOne("SELECT is_called FROM trap.calls")).isEqualTo("f");
    assertThat(warnings.text())
        .contains("early_check", "early_index", "late_index", "guarded_check")
        .contains("default of public.early.n", "default of public.early.x")
        .contains("default of public.guarded");
  }

  @Test
  void aChangeToAllAddsWhatWasLeftOutAndARefusedCommandStopsUntilItsRemedy() {
    mirror.source.execute(
        """
        CREATE FUNCTION one() RETURNS int LANGUAGE sql RETURN 1;
        CREATE TABLE orders (id int PRIMARY KEY, n int DEFAULT one() CHECK (n > 0), note text);
        CREATE VIEW ids AS SELECT id FROM orders;
        INSERT INTO orders VALUES (1)""");
    mirror.start().awaitEqual();
    mirror.sinkSetting("ddl.mode", "all").restartSink();
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));
    mirror.target.execute("CREATE VIEW report AS SELECT note FROM orders");

    mirror.source.execute("INSERT INTO orders VALUES (2); ALTER TABLE orders DROP note");

    assertThat(mirror.awaitFailure())
        .contains("table public.orders", "DROP COLUMN \"note\"", "view public.report")
        .contains("Drop or change what stands in the way", "restart the task");
    assertThat(mirror.target.query("SELECT id FROM orders")).containsExactly("1");

    mirror.target.execute("DROP VIEW report");
    mirror.restartSink();
    mirror.awaitEqual();
    // Roles belong to a server, so the source's has one that the target's lacks.
    String role = "auditor_" + mirror.source.name();
    String policies = "SELECT policyname FROM pg_policies";
    mirror.source.execute(
        "CREATE ROLE " + role, "CREATE POLICY audited ON orders TO " + role + " USING (true)");
    mirror.awaitRows("SELECT name FROM tailrace.left_out", "public.orders.audited");
    mirror.target.execute("CREATE ROLE " + role);
    mirror.restartSink();
    mirror.awaitRows(policies, "audited");

    mirror.sinkSetting("ddl.mode", "tables").restartSink();
    mirror.awaitRows("SELECT to_regproc('one'), to_regclass('ids')", "null|null");
  }

  @Test
  void fillsASchemaThatIsAlreadyThereAndFollowsItsChanges() {
    String schema =
        """
        CREATE TYPE state AS ENUM ('new', 'old');
        CREATE TABLE customer (id serial PRIMARY KEY, state state NOT NULL DEFAULT 'new');
        CREATE TABLE sale (id int GENERATED ALWAYS AS IDENTITY, customer int REFERENCES customer,
          twice int GENERATED ALWAYS AS (customer * 2) STORED, PRIMARY KEY (id)) PARTITION BY RANGE (id);
        CREATE TABLE sale_rest PARTITION OF sale DEFAULT;
        CREATE INDEX by_customer ON sale (customer);
        CREATE VIEW sales AS SELECT id FROM sale""";
    mirror.source.execute(
        schema, "INSERT INTO customer VALUES (1); INSERT INTO sale (customer) VALUES (1)");
    mirror.target.execute(schema, "INSERT INTO customer VALUES (9)");
    mirror.sinkSetting("on.existing.rows", "replace");
    mirror.sinkSetting("ddl.mode", "all").start().awaitEqual();

    mirror.source.execute(
        """
        ALTER TYPE state RENAME VALUE 'new' TO 'fresh'; ALTER TABLE customer ALTER id TYPE bigint;
        DROP INDEX by_customer; DROP VIEW sales; ALTER TABLE sale DROP twice;
        ALTER TABLE customer ALTER state DROP NOT NULL; INSERT INTO customer VALUES (2, NULL)""");

    mirror.awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));
  }

  @Test
  void noneChangesNoSchemaAndStopsWhenRowsNoLongerFit() {
    String table = "CREATE TABLE orders (id int PRIMARY KEY, price numeric(6, 2))";
    String indexes = "SELECT indexname FROM pg_indexes WHERE tablename = 'orders'";
    mirror.source.execute(table, "INSERT INTO orders VALUES (1, 1)");
    mirror.target.execute(
        table, "CREATE SCHEMA marks; CREATE TABLE marks.mark (n int PRIMARY KEY)");
    mirror.sinkSetting("ddl.mode", "none").start().awaitEqual();

    mirror.source.execute(
        "CREATE INDEX ON orders (price)",
        "ALTER TABLE orders ADD note text; INSERT INTO orders VALUES (2, 2, 'a')");

    assertThat(mirror.awaitFailure()).contains("public.orders", "note", "restart");

    mirror.target.execute("ALTER TABLE orders ADD note text");
    mirror.restartSink();
    mirror.awaitEqual();
    mirror.source.execute("ALTER TABLE orders ADD state text DEFAULT 'open'");

    assertThat(mirror.awaitFailure())
        .contains("column state", "Add it on the target, then restart");

    mirror.target.execute("ALTER TABLE orders ADD state text");
    mirror.restartSink();
    mirror.awaitEqual();
    String finer = "ALTER TABLE orders ALTER price TYPE numeric(8, 4)";
    mirror.source.execute(finer, "UPDATE orders SET price = 1.2345");

    assertThat(mirror.awaitFailure()).contains("public.orders", "price", "would round");

    mirror.target.execute(finer);
    mirror.restartSink();
    mirror.awaitEqual();
    assertThat(mirror.target.query(indexes)).containsExactly("orders_pkey");
  }

  @Test
  void mappedAndFoldedNamesReachIntoDefinitionsAndCollisionsBreakTheTable() {
    mirror.source.execute(
        """
        CREATE SCHEMA "Shop"; SET search_path = "Shop";
        CREATE TYPE "State" AS ENUM ('New', 'Old');
        CREATE TABLE "Order" ("Id" serial PRIMARY KEY, "State" "State" DEFAULT 'New', "Total" int CHECK ("Total" > 0));
        CREATE INDEX "Open" ON "Order" (("Total" + 1)) WHERE "State" = 'New';
        CREATE VIEW "Totals" AS SELECT o."Total" FROM "Order" o WHERE o."State" = 'New';
        INSERT INTO "Order" ("Total") VALUES (5)""");
    mirror.sinkSetting("ddl.mode", "all").sinkSetting("name.case", "lower");
    mirror.sinkSetting("schema.mapping", "Shop:store").start();
    mirror.awaitRows("SELECT total FROM store.totals", "5");

    mirror.source.execute("ALTER TABLE \"Shop\".\"Order\" RENAME \"Total\" TO \"Sum\"");
    mirror.awaitRows("SELECT id, state, sum FROM store.order", "1|New|5");

    assertThat(mirror.target.queryOne("SELECT pg_get_indexdef('store.open'::regclass)"))
        .endsWith("(((sum + 1))) WHERE (state = 'New'::store.state)");

    mirror.source.execute(
        """
        CREATE TABLE "Shop"."ORDER" (id int PRIMARY KEY); INSERT INTO "Shop"."ORDER" VALUES (2);
        CREATE SCHEMA store; CREATE TABLE store.order (id int); INSERT INTO store.order VALUES (3);
        CREATE SCHEMA "PG_old"; CREATE TABLE "PG_old".t (id int); INSERT INTO "PG_old".t VALUES (4)""");

    assertThat(mirror.awaitBroken("PG_old.t", "Shop.ORDER", "store.order"))
        .satisfiesExactly(
            cause -> assertThat(cause).contains("reserved", "another with schema.mapping"),
            cause -> assertThat(cause).contains("collides", "Shop.Order", "stop folding names"),
            cause -> assertThat(cause).contains("collides", "Shop.Order", "map its schema"));

    mirror.sinkSetting("schema.mapping", "Shop:store, store:annex, PG_old:former").restartSink();
    mirror.resync("store.order, PG_old.t");
    mirror.awaitRows("SELECT * FROM store.order a, annex.order b, former.t", "1|New|5|3|4");
    mirror.awaitBroken("Shop.ORDER");

    mirror.without("name.case").restartSink();
    mirror.resync("Shop.ORDER");
    mirror.awaitRows(
        "SELECT \"Id\", \"State\", \"Sum\", id FROM store.\"Order\", store.\"ORDER\"", "1|New|5|2");
    mirror.awaitRows("SELECT \"Total\" FROM store.\"Totals\"", "5");
    mirror.awaitBroken();
  }

  @Test
  void typesOrAttributesWhoseNamesFoldIntoOneBreakTheirTablesUntilOneIsRenamed() {
    mirror.source.execute("CREATE DOMAIN \"Size\" AS numeric; CREATE TABLE a (n \"Size\")");
    mirror.sinkSetting("name.case", "lower").start().awaitStream();

    mirror.source.execute(
        "CREATE DOMAIN \"SIZE\" AS numeric(3, 0); CREATE TABLE b (n \"SIZE\")",
        "CREATE TYPE pair AS (a int, \"A\" int); CREATE TABLE c (v pair); INSERT INTO c VALUES ('(1,2)')");

    assertThat(mirror.awaitBroken("public.b", "public.c"))
        .satisfiesExactly(
            cause -> assertThat(cause).contains("public.size", "collides"),
            cause -> assertThat(cause).contains("public.pair", "attributes collide", "Rename one"));
    mirror.source.execute(
        "ALTER DOMAIN \"SIZE\" RENAME TO small; ALTER DOMAIN \"Size\" RENAME TO size",
        "ALTER TYPE pair RENAME ATTRIBUTE \"A\" TO b");
    mirror.resync("public.b, public.c");
    mirror.awaitEqual();
  }
}
