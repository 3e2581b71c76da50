package io.tailrace.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.database.FollowedLog;
import io.tailrace.core.model.Json;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class StatusWatchTest {
  private static final String LOG =
      """
      {"topic": "shop", "runs": [], "position": "7", "connected": false, "tables": {
        "public.done": {"state": "live"},
        "a.old": {"state": "copying", "copiedRows": 1},
        "b.\\u001b[2J\\n%s": {"state": "waiting", "waitingFor": "process\\r4711"},
        "public.注文注文注文注文": {"state": "copying", "copiedRows": 9, "percent": 100.0,
          "step": "building indexes", "waitingFor": "process 12"},
        "public.orders": {"state": "copying", "copiedRows": 1250000, "percent": 49.9,
          "rowsPerSecond": 85000, "secondsLeft": 7500}}}
      """;

  private final List<StatusLine> lines = lines();

  private static List<StatusLine> lines() {
    StatusPage page = new StatusPage(false);
    page.log("db", Json.read(LOG, FollowedLog.class));
    return page.lines();
  }

  private String showTwice(Optional<ScreenSize> screen) {
    StringWriter shown = new StringWriter();
    StatusWatch watch = new StatusWatch(new PrintWriter(shown), () -> screen);
    watch.show(lines);
    watch.show(lines);
    return shown.toString();
  }

  @Test
  void aPipeGetsPlainPages() {
    String page =
        """
        target  db: topic shop at 7, 1 of 5 tables live
                public.orders    copying, 1,250,000 rows so far (49%), 85,000 rows/s, 2 h 5 min left
                public.注文注文注文注文  copying, 9 rows so far (100%), building indexes, waiting for process 12
                b. [2J %s        waiting for process 4711
                a.old            copying, 1 row so far
                ! No sink task is applying topic shop.

        """;
    assertThat(showTwice(Optional.empty())).isEqualTo(page + page);
  }

  @Test
  void aTerminalGetsBarsInPlaceOfTheLast() {
    String page =
        """
        target  db: topic shop at 7, 1 of 5 tables live
                public.orders            [#########-----------]  49%  1,250,000 rows, 85,000 rows/s, 2 h 5 min left
                public.注文注文注文注文  [####################] 100%  9 rows, building indexes
                  waiting for process 12
                b. [2J %s                waiting for process 4711
                a.old                    [--------------------]   ?%  1 row
                ! No sink task is applying topic shop.
        """
                .replace("\n", "\033[K\n")
            + "\033[J";
    assertThat(showTwice(Optional.of(new ScreenSize(24, 130))))
        .isEqualTo(page + "\r\033[7A" + page);
  }

  @Test
  void aSmallTerminalKeepsTheBusiestTablesAndTheTroubles() {
    assertThat(new BarLayout(lines, new ScreenSize(11, 40)).rows())
        .containsExactly(
            "target db: topic shop at 7, 1 of 5",
            "tables live",
            "public.orders    [##----]  49%",
            "  1,250,000 rows, 85,000 rows/s, 2 h 5",
            "  min left",
            "..注文注文注文   [######] 100%",
            "  9 rows, building indexes",
            "  waiting for process 12",
            "and 2 more tables",
            "! No sink task is applying topic shop.");
    for (int size = 3; size < 100; size++) {
      int limit = size;
      assertThat(new BarLayout(lines, new ScreenSize(size, size)).rows())
          .hasSizeLessThan(size)
          .allMatch(row -> row.replaceAll("\\p{IsHan}", "..").length() < limit);
    }
  }
}
