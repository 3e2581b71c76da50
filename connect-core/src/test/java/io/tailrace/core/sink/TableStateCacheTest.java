package io.tailrace.core.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TableStateCacheTest {
  private static final int TABLES = 300;

  private final Map<String, TableState> stored = new HashMap<>();
  private final List<String> calls = new ArrayList<>();
  private final TableStateCache states = new TableStateCache(recorded());

  @Test
  void aCommitTouchesOnlyTheTablesThatChanged() {
    calls.clear();
    for (int table = 0; table < TABLES; table++) {
      commit("t" + table, Phase.COPYING);
      commit("t" + table, Phase.LIVE);
    }

    assertThat(stored).hasSize(TABLES);
    assertThat(calls)
        .doesNotContain("entrySet", "keySet", "values", "forEach")
        .hasSizeLessThanOrEqualTo(4 * TABLES);
  }

  @Test
  void theBrokenTablesAreThoseOfTheLastCommit() {
    List.of("a", "b", "c").forEach(table -> commit(table, Phase.BROKEN));
    commit("a", Phase.COPYING);
    commit("b", Phase.GONE);
    states.set("d", new TableState(Phase.BROKEN, null));

    assertThat(states.broken()).containsExactly("c");
    assertThat(new TableStateCache(stored).broken()).containsExactly("c");
    assertThat(stored).containsOnlyKeys("a", "c");
  }

  private void commit(String table, Phase phase) {
    states.set(table, new TableState(phase, null));
    states.commit();
  }

  @SuppressWarnings("unchecked")
  private Map<String, TableState> recorded() {
    return (Map<String, TableState>)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Map.class},
            (proxy, method, arguments) -> {
              calls.add(method.getName());
              return method.invoke(stored, arguments);
            });
  }
}
