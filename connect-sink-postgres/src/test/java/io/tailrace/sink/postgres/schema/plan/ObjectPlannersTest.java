package io.tailrace.sink.postgres.schema.plan;

import static io.tailrace.sink.postgres.schema.Replay.table;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.enumOf;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.index;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.relation;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.there;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Description;
import io.tailrace.postgres.description.ConstraintDetails;
import io.tailrace.postgres.description.Expression;
import io.tailrace.postgres.description.IndexDetails.Role;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.TargetColumn;
import io.tailrace.sink.postgres.schema.model.Trait;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The steps for tables, enums, indexes and constraints. */
class ObjectPlannersTest {
  private final PlannedSchema schema = new PlannedSchema();

  @Test
  void aTableIsCreatedBareAndGetsAllItsNotNullsInOneStatement() throws SQLException {
    Node table = schema.want(table("1", "s.t", "1 a integer*", "2 b text*", "3 c date"));
    List<Node> rules =
        schema.graph.wanters(table).stream().filter(it -> it.is(Kind.NOT_NULL)).toList();

    assertThat(schema.sql(TablePlanner.create(table)))
        .isEqualTo("CREATE TABLE s.t (a integer, b text, c date)");
    assertThat(schema.sql(TablePlanner.setNotNull(table, rules)))
        .isEqualTo("ALTER TABLE s.t ALTER a SET NOT NULL, ALTER b SET NOT NULL");
  }

  @Test
  void aTakenOverTableKeepsTheUsersColumnsAndHasTheSinksBroughtInLine() throws SQLException {
    Node table = schema.want(table("1", "s.t", "1 a integer", "2 b text", "3 c date"));
    Map<String, TargetColumn> target = new TreeMap<>();
    Stream.of("a", "b", "extra", "old").forEach(name -> target.put(name, there("bigint", false)));

    Members found = TablePlanner.adopt(schema.graph, table, target, List.of("b", "old"));
    schema.graph.apply(table, table.want().with(found));

    assertThat(ColumnPlanner.changed(table)).extracting(Column::name).containsExactly("b", "c");
    assertThat(ColumnPlanner.unwanted(table)).extracting(Column::name).containsExactly("old");
  }

  @Test
  void aColumnOfTheUsersThatWouldRoundIsRefused() throws SQLException {
    Node table = schema.want(table("1", "s.t", "1 a numeric"));

    assertThatThrownBy(
            () ->
                TablePlanner.adopt(
                    schema.graph, table, Map.of("a", there("numeric(9,2)", false)), List.of()))
        .hasMessageContaining("would round");
  }

  @Test
  void anEnumsLabelsAreRenamedByIdAndAddedInTheirPlaces() throws SQLException {
    assertThat(schema.sql(EnumPlanner.create(schema.have(enumOf("1 ok", "2 good")))))
        .isEqualTo("CREATE TYPE s.mood AS ENUM ('ok', 'good')");

    Node type = schema.want(enumOf("3 bad", "1 it's ok", "4 fair", "2 good"));

    assertThat(schema.sql(EnumPlanner.renameLabels(type)))
        .containsExactly("ALTER TYPE s.mood RENAME VALUE 'ok' TO 'it''s ok'");
    assertThat(schema.sql(EnumPlanner.addLabels(type, List.of("it's ok", "good"))))
        .containsExactly(
            "ALTER TYPE s.mood ADD VALUE 'bad' BEFORE 'it''s ok'",
            "ALTER TYPE s.mood ADD VALUE 'fair' AFTER 'it''s ok'");
  }

  @Test
  void aUniqueIndexBecomesAConstraintWithoutANewBuild() throws SQLException {
    schema.have(relation("t", null, null), index("2", "t", Role.UNIQUE_INDEX, "USING btree (id)"));

    Node key =
        schema.want(index("2", "t", Role.UNIQUE, "UNIQUE (id) DEFERRABLE INITIALLY DEFERRED"));

    assertThat(ScriptPlanner.mustDrop(key)).isFalse();
    assertThat(schema.sql(ScriptPlanner.promoteIndex(key)))
        .isEqualTo("ALTER TABLE s.t ADD UNIQUE USING INDEX i DEFERRABLE INITIALLY DEFERRED");
  }

  @Test
  void aPlainIndexIsDroppedForAConstraintOfItsId() throws SQLException {
    schema.have(relation("t", null, null), index("2", "t", Role.INDEX, "USING btree (id)"));

    assertThat(ScriptPlanner.mustDrop(schema.want(index("2", "t", Role.UNIQUE, "UNIQUE (id)"))))
        .isTrue();
  }

  @Test
  void anIndexWhoseOptionIsRefusedIsBuiltWithoutOptions() throws SQLException {
    DdlStep step =
        ScriptPlanner.createIndex(
            schema.want(
                relation("t", null, null), index("2", "t", Role.UNIQUE, "UNIQUE (id)", "novel=1")));

    assertThat(schema.sql(step)).endsWith("UNIQUE (id) WITH (novel='1')");
    assertThat(step.tolerated()).containsExactly("22023");
    assertThat(schema.fallback(step)).isEqualTo("ALTER TABLE s.t ADD CONSTRAINT i UNIQUE (id)");
  }

  @Test
  void aConstraintIsRenamedThroughItsTable() throws SQLException {
    Node key = schema.have(relation("t", null, null), index("2", "t", Role.UNIQUE, "UNIQUE (id)"));

    assertThat(schema.sql(RenamePlanner.rename(key, "j")))
        .isEqualTo("ALTER TABLE s.t RENAME CONSTRAINT i TO j");
    assertThat(schema.sql(RenamePlanner.rename(schema.graph.owner(key), "u")))
        .isEqualTo("ALTER TABLE s.t RENAME TO u");
  }

  @Test
  void whatWasBuiltLastIsDroppedFirstAndMayBeQuarantined() throws SQLException {
    Node parent =
        schema.have(
            relation("child", null, null, "t"),
            index("2", "t", Role.INDEX, "USING btree (id)"),
            relation("t", null, null));

    List<DdlStep> drops =
        new DropOrder(schema.graph).usersOf(parent).stream().map(DropPlanner::drop).toList();

    assertThat(schema.sql(drops))
        .containsExactly(
            "COMMENT ON TABLE s.t IS NULL",
            "ALTER TABLE s.child NO INHERIT s.t",
            "DROP INDEX IF EXISTS s.i");
    assertThat(drops).allMatch(step -> step.pending() != null);
  }

  @Test
  void aTypeIsHeldByATableUntilTheSourceDropsThat() throws SQLException {
    Node type = schema.have(relation("t", "t1", null), enumOf("1 ok"));
    DropOrder order = new DropOrder(schema.graph);
    assertThat(order.isHeld(type)).isTrue();

    schema.graph.want(schema.graph.node("t"), null);

    assertThat(order.isHeld(type)).isFalse();
  }

  @Test
  void aConstraintsTimingIsATraitThatNoConstantCanFeign() throws SQLException {
    schema.have(relation("t", null, null));

    Node key = schema.want(rule("2", "FOREIGN KEY (id) REFERENCES s.t(id) DEFERRABLE", "t"));
    Node check = schema.want(rule("3", "CHECK (id::text <> ' DEFERRABLE')", null));

    assertThat(key.want().statements().traits()).containsExactly(Trait.DEFERRABLE);
    assertThat(check.want().statements().traits()).isEmpty();
  }

  private static Description rule(String id, String sql, String references) {
    Expression definition = new Expression(sql, "", true, List.of());
    return new ConstraintDetails("t", "c" + id, definition, true, references, null, List.of())
        .describe(id);
  }
}
