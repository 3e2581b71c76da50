package io.tailrace.sink.postgres.schema.plan;

import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.enumOf;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.index;
import static io.tailrace.sink.postgres.schema.plan.PlannedSchema.relation;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.description.IndexDetails.Role;
import java.sql.SQLException;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TouchedTablesTest {
  private final PlannedSchema schema = new PlannedSchema();
  private final TouchedTables touched = new TouchedTables(schema.graph);

  @Test
  void anIndexTouchesItsTableOnceAndACommentNone() throws SQLException {
    touched.add(
        schema.have(
            relation("a", null, null),
            relation("b", null, null),
            index("2", "a", Role.INDEX, "USING btree (id)")));
    touched.add(schema.graph.node("b comment"));

    assertThat(touched.take()).contains(Set.of("a"));
    assertThat(touched.take()).contains(Set.of());
  }

  @Test
  void aTypeTouchesAll() throws SQLException {
    touched.add(schema.have(enumOf("1 ok")));

    assertThat(touched.take()).isEmpty();
  }

  @Test
  void aParentTouchesAll() throws SQLException {
    touched.add(schema.have(relation("child", null, null, "a"), relation("a", null, null)));

    assertThat(touched.take()).isEmpty();
  }

  @Test
  void aTableWhoseRowTypeIsInUseTouchesAll() throws SQLException {
    touched.add(schema.have(relation("b", "a", null), relation("a", null, null)));

    assertThat(touched.take()).isEmpty();
  }
}
