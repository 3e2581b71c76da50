package io.tailrace.testing.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Pipeline;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads from the target which tables are broken, and why. */
public final class BrokenCauses {
  private BrokenCauses() {}

  /** Waits until just these tables are broken, and returns the cause of each. */
  public static Map<String, String> await(Pipeline pipeline, String... tables) {
    Map<String, String> causes = new TreeMap<>();
    pipeline.awaitAsserted(
        () -> {
          causes.clear();
          for (String row :
              pipeline
                  .target()
                  .query("SELECT name, cause FROM tailrace.table_status WHERE state = 'broken'")) {
            String[] fields = row.split("\\|", 2);
            causes.put(fields[0], fields[1]);
          }
          assertThat(causes.keySet()).hasSameElementsAs(List.of(tables));
        });
    return causes;
  }

  /** The statement that a cause gives, from its first words on. */
  public static String statement(String cause, String start) {
    assertThat(cause).contains(start);
    return cause.substring(cause.indexOf(start)).replaceFirst("(; then run|, or list it).*", "");
  }
}
