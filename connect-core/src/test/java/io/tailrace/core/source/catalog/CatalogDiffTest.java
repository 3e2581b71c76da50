package io.tailrace.core.source.catalog;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.selection.SourceRelation;
import io.tailrace.core.source.api.Feed;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CatalogDiffTest {
  private static final Selection ALL = Selection.parse("", "", "");

  private final Set<String> streaming =
      Set.of("same", "altered", "rewritten", "gone", "left", "begun");
  private final Set<String> pending = Set.of("pending", "begun");
  private final Set<String> broken = Set.of("broken");
  private final List<String> told = new ArrayList<>();
  private final Feed feed = recordingFeed();
  private final CatalogDiff diff = new CatalogDiff(feed, false);

  @Test
  void sortsTheTablesAndTellsOfStatesBeforeDescriptions() throws SQLException {
    diff.add(table("same"), false, Optional::empty);
    diff.add(table("altered"), true, Optional::empty);
    diff.add(table("rewritten"), true, () -> Optional.of("a type changed"));
    diff.add(table("broken"), false, Optional::empty);
    diff.addBroken("keyless", "s.keyless", "It has no key.");
    Set<String> known = new TreeSet<>(streaming);
    known.add("keyless");
    known.remove("begun");
    diff.addDeparted(known, "left"::equals, ALL);
    assertThat(told).isEmpty();

    assertThat(diff.announce(feed::describe)).containsExactly("left");
    assertThat(told)
        .containsExactly(
            "forget left",
            "markBroken keyless s.keyless It has no key.",
            "readmit broken",
            "invalidate rewritten a type changed",
            "describe [dropped gone, altered]");
    assertThat(known.stream().filter(diff::invalidates)).containsExactly("rewritten");
  }

  @Test
  void aRunsFirstComparisonDescribesAndConfirmsEveryTableThatGoesOnStreaming() throws SQLException {
    CatalogDiff first = new CatalogDiff(feed, true);
    first.add(table("same"), false, Optional::empty);
    first.add(table("pending"), false, Optional::empty);
    first.add(table("begun"), false, Optional::empty);
    first.add(table("rewritten"), false, () -> Optional.of("it was truncated"));
    first.announce();
    assertThat(told)
        .containsExactly(
            "invalidate rewritten it was truncated", "describe [same]", "confirmSchema same");
  }

  @Test
  void aChangeRestartsAPendingSnapshotWithoutAskingTheSource() throws SQLException {
    diff.add(
        table("pending"),
        true,
        () -> {
          throw new SQLException("asked");
        });
    diff.announce();
    assertThat(told).contains("invalidate pending its schema changed during its copy");
  }

  @Test
  void aChangeVoidsASnapshotThatHasBegunEvenIfTheSourceSeesNoHarm() throws SQLException {
    diff.add(
        table("begun"),
        true,
        () -> {
          told.add("asked");
          return Optional.empty();
        });
    diff.announce();
    assertThat(told).startsWith("asked", "invalidate begun its schema changed during its copy");
  }

  @Test
  void aTableThatWasExcludedBeforeItWasDroppedStaysOnTheTarget() {
    Selection selection = Selection.parse("", "s.old_*", "");
    selection.matches().observeAll(List.of(SourceRelation.table("left", "s", "old_t", Map.of())));
    diff.addDeparted(Set.of("left", "gone"), id -> false, selection);
    diff.announce();
    assertThat(told).containsExactly("forget left", "describe [dropped gone]");
  }

  @Test
  void aTableThatTheFeedLacksIsDroppedButNotForgottenAgain() {
    diff.addDeparted(Set.of("forgotten", "vanished"), "forgotten"::equals, ALL);
    diff.announce();
    assertThat(told).containsExactly("describe [dropped vanished]");
  }

  @Test
  void aSourcesOwnDescriptionFollowsTheInvalidation() throws SQLException {
    diff.addDescription(table("rewritten"));
    diff.add(table("rewritten"), true, () -> Optional.of("it was renamed"));
    diff.announce();
    assertThat(told).containsExactly("invalidate rewritten it was renamed", "describe [rewritten]");
  }

  private static Table table(String id) {
    return Table.plain(id, "s", id, List.of(), List.of(), "f");
  }

  private Feed recordingFeed() {
    return (Feed)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Feed.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "streamingTables" -> streaming;
                  case "pendingTables" -> pending;
                  case "brokenTables" -> broken;
                  default ->
                      told.add(
                          Stream.of(arguments)
                              .map(CatalogDiffTest::show)
                              .collect(joining(" ", method.getName() + " ", "")));
                });
  }

  private static String show(Object argument) {
    if (argument instanceof List<?> list) {
      return list.stream().map(CatalogDiffTest::show).toList().toString();
    } else if (argument instanceof Description.Dropped dropped) {
      return "dropped " + dropped.id();
    }
    return argument instanceof Table table ? table.id() : argument.toString();
  }
}
