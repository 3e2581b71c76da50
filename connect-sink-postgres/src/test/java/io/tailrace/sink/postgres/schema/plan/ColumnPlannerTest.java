package io.tailrace.sink.postgres.schema.plan;

import static io.tailrace.sink.postgres.schema.Replay.table;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.relation;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.there;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Column;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ColumnPlannerTest {
  private final PlannedSchema schema = new PlannedSchema();

  private Node changeTo(String... columns) throws SQLException {
    schema.have(table("1", "s.t", "1 a integer", "2 b text"));
    return schema.want(table("1", "s.t", columns));
  }

  @Test
  void columnsAreMatchedByIdAndNewOnesComeLast() throws SQLException {
    Node table = changeTo("3 b text", "1 a bigint");

    assertThat(ColumnPlanner.changed(table)).extracting(Column::id).containsExactly(1L, 3L);
    assertThat(ColumnPlanner.unwanted(table)).extracting(Column::id).containsExactly(2L);
    assertThat(
            schema.sql(
                ColumnPlanner.drop(schema.graph, table, ColumnPlanner.unwanted(table).get(0))))
        .isEqualTo("ALTER TABLE s.t DROP COLUMN b");
  }

  @Test
  void aNewColumnGivesOlderRowsTheSourcesValueAndKeepsNoDefault() throws SQLException {
    Node table = changeTo("1 a integer", "2 b text", "3 c date");
    Column added = ColumnPlanner.changed(table).get(0);

    assertThat(schema.sql(ColumnPlanner.add(table, added, null, null)))
        .containsExactly("ALTER TABLE s.t ADD COLUMN c date");
    assertThat(schema.sql(ColumnPlanner.add(table, added, null, "2020-02-02")))
        .containsExactly(
            "ALTER TABLE s.t ADD COLUMN c date DEFAULT '2020-02-02'",
            "ALTER TABLE s.t ALTER c DROP DEFAULT");
  }

  @Test
  void aColumnThatTheUserHasAddedIsFilledUnlessItIsInherited() throws SQLException {
    Node table = changeTo("1 a integer", "2 b text", "3 c text");
    Column added = ColumnPlanner.changed(table).get(0);

    List<DdlStep> fill = ColumnPlanner.add(table, added, there("text", false), "x");

    assertThat(schema.sql(fill))
        .containsExactly("UPDATE s.t SET c = 'x' WHERE c::text IS DISTINCT FROM 'x'");
    assertThat(fill).allMatch(DdlStep::writesRows);
    assertThat(ColumnPlanner.add(table, added, there("text", true), "x")).isEmpty();
  }

  @Test
  void aChangeOfTypeMayLoseValuesOnlyIfTheRowsAreExpendable() throws SQLException {
    Node table = changeTo("1 a uuid", "2 b text");
    Column old = table.have().columns().get(0);
    Column wanted = table.want().columns().get(0);

    DdlStep live = ColumnPlanner.retype(table, old, wanted, false);
    DdlStep replaced = ColumnPlanner.retype(table, old, wanted, true);

    assertThat(schema.sql(live)).isEqualTo("ALTER TABLE s.t ALTER COLUMN a TYPE uuid");
    assertThat(live.tolerated()).isEmpty();
    assertThat(schema.sql(replaced)).endsWith("TYPE uuid USING a::text::uuid");
    assertThat(schema.fallback(replaced)).endsWith("TYPE uuid USING NULL");
  }

  @Test
  void columnsThatSwapNamesGoThroughSpareOnes() throws SQLException {
    Node table = changeTo("1 b integer", "2 a text");

    assertThat(
            schema.sql(
                ColumnPlanner.rename(
                    table, Map.of("a", there("integer", false), "b", there("text", false)))))
        .containsExactly(
            "ALTER TABLE s.t RENAME COLUMN a TO tailrace_renaming_0",
            "ALTER TABLE s.t RENAME COLUMN b TO tailrace_renaming_1",
            "ALTER TABLE s.t RENAME COLUMN tailrace_renaming_0 TO b",
            "ALTER TABLE s.t RENAME COLUMN tailrace_renaming_1 TO a");
  }

  @Test
  void inheritedAndMissingColumnsAreNotRenamed() throws SQLException {
    Node table = changeTo("1 x integer", "2 y text");

    assertThat(ColumnPlanner.rename(table, Map.of("a", there("integer", true)))).isEmpty();
  }

  @Test
  void aColumnThatAChildKeepsIsDroppedFromTheParentOnly() throws SQLException {
    schema.have(table("1", "s.t", "1 id integer"), relation("child", null, null, "1"));
    Node parent = schema.want(table("1", "s.t"));

    assertThat(
            schema.sql(
                ColumnPlanner.drop(schema.graph, parent, ColumnPlanner.unwanted(parent).get(0))))
        .isEqualTo("ALTER TABLE ONLY s.t DROP COLUMN id");
  }
}
