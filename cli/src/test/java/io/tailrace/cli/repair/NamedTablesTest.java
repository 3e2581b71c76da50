package io.tailrace.cli.repair;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.config.TableNames;
import io.tailrace.cli.database.FollowedLog;
import io.tailrace.cli.database.TableProgress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NamedTablesTest {
  private static final Map<String, TableProgress> TABLES =
      Map.of(
          "public.a", new TableProgress("live", 0, null, null, null, null, null, null),
          "public.later", new TableProgress("waiting", 0, null, null, null, null, null, null),
          "x.y.Z.z", new TableProgress("broken", 0, "a cause", null, null, null, null, null));

  @Test
  void theNamesOfListedTablesStandForNoOther() {
    assertThat(named(false, "Public.A")).containsExactly("public.a");
    assertThat(named(false, "\"x.y\".\"Z.z\"")).containsExactly("x.y.Z.z");
    assertThat(named(true, "public.a", "public.later")).containsExactly("public.a", "public.later");
  }

  @Test
  void whatMayBeAParentStandsForAny() {
    assertThat(named(true)).hasSize(3);
    assertThat(named(true, "public.*")).hasSize(3);
    assertThat(named(true, "public.a", "public.parent")).hasSize(3);
    assertThat(named(false, "public.later")).hasSize(3);
  }

  private static List<String> named(boolean owesCopies, String... names) {
    FollowedLog log =
        new FollowedLog(
            "t", null, List.of(), 0, null, null, null, true, null, 0, 0, List.of(), Map.of(),
            TABLES);
    return TABLES.keySet().stream()
        .filter(new NamedTables(TableNames.parse(List.of(names))).in(log, owesCopies))
        .sorted()
        .toList();
  }
}
