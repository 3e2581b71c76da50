package io.tailrace.core.selection;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.config.Findings;
import io.tailrace.core.selection.SourceRelation.Name;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RuleMatchesTest {
  private Selection selection = Selection.parse("", "*.*_old", "public.u.pw");

  @Test
  void aColumnStaysExcludedUnderAnyNameAndSoDoesWhateverTakesItsName() {
    catalog(table("1", "u", "id", "pw"));
    restart("", "public.u.PW");
    catalog(table("1", "members", "id", "secret", "pw", "mail"));

    assertThat(selection.excludesId("1", 2)).isTrue();
    assertThat(columnsOf("members", "id", "secret", "pw", "mail")).containsExactly("id", "mail");
    assertThat(selection.hasColumn("public", "u", "pw")).isFalse();
  }

  @Test
  void aRebuiltTableTakesOverTheExclusionOfARenamedColumn() {
    catalog(table("1", "u", "id", "pw"));
    catalog(table("1", "u", "id", "secret"));
    catalog(table("2", "u", "secret", "id"));
    catalog(table("2", "u", "hash", "id"));

    assertThat(columnsOf("u", "id", "hash")).containsExactly("id");
  }

  @Test
  void aNewPartitionOfARenamedParentKeepsTheExclusionWhenItIsDetached() {
    catalog(table("1", "u", "id", "pw"));
    SourceRelation parent = table("1", "u", "id", "secret");
    Name leaf = new Name("2", "public", "leaf");
    catalog(
        new SourceRelation(leaf, List.of(parent.name()), true, Map.of(1, "secret", 2, "id"), true),
        parent);
    catalog(parent, table("2", "leaf", "secret", "id"));

    assertThat(columnsOf("leaf", "id", "secret")).containsExactly("id");
  }

  @Test
  void aReplayedNameDoesNotExcludeTheTableThatHasItNow() {
    catalog(table("1", "orders_old"), table("2", "orders"));
    selection.matches().observe(List.of(table("1", "orders")));
    selection.matches().observe(List.of(table("2", "orders")));
    catalog(table("1", "orders_old"), table("2", "orders"));
    catalog(table("2", "orders"));

    assertThat(selection.hasTable("2", "public", "orders")).isTrue();
  }

  @Test
  void inAnotherLineageTheNamesHoldAndTheIdsDoNot() {
    catalog(table("1", "u", "id", "pw"));
    catalog(table("1", "u", "id", "secret"));
    selection.matches().enter("restored from a dump", false);
    catalog(table("1", "items", "id", "price"), table("7", "u", "secret"));

    assertThat(columnsOf("items", "id", "price")).containsExactly("id", "price");
    assertThat(selection.excludesId("7", 1)).isTrue();
  }

  @Test
  void onlyAChangeOfTheRuleLiftsIt() {
    catalog(table("1", "a_old"));
    catalog(table("1", "a"));
    restart("*.*_old, public.other", "");
    assertThat(selection.hasTable("1", "public", "a")).isFalse();

    restart("public.other", "");
    assertThat(selection.hasTable("1", "public", "a")).isTrue();
  }

  @Test
  void aCatalogThatLagsLiftsNothing() {
    catalog(table("1", "a_old"));
    catalog();
    catalog(table("1", "a"));

    assertThat(selection.hasTable("1", "public", "a")).isFalse();
  }

  @Test
  void aStreamsNewsOfADroppedTableStillCount() {
    catalog(table("1", "u", "id", "pw"));
    catalog();
    selection.matches().observe(List.of(table("1", "members", "id", "secret", "pw")));

    assertThat(selection.excludesId("1", 3)).isTrue();
    assertThat(selection.hasColumn("public", "members", "secret")).isTrue();
  }

  @Test
  void manyExcludedTablesLeaveRoomInAnOffset() {
    catalog(
        IntStream.range(0, 80_000)
            .mapToObj(n -> table("" + (1_000_000 + 7 * n), n + "_old"))
            .toArray(SourceRelation[]::new));
    assertThat(selection.matches().text().length()).isLessThan(300_000);

    restart("*.*_old", "");
    assertThat(selection.excludesId("1000007")).isTrue();
  }

  @Test
  void droppedTablesDoNotPileUp() {
    IntStream.range(1000, 1600).forEach(id -> catalog(table("" + id, "a_old")));
    int size = selection.matches().text().length();
    IntStream.range(1600, 1700).forEach(id -> catalog(table("" + id, "a_old")));

    assertThat(selection.matches().text()).hasSize(size);
  }

  @Test
  void aRuleIsRefusedUnlessItHasMatchedOrIsOptional() {
    catalog(table("1", "u", "id", "pw"));
    catalog(table("1", "u", "id"));
    restart("*.*_old", "public.u.pw");
    assertThat(findings()).singleElement().asString().startsWith("error '*.*_old' in tables.excl");

    selection = Selection.parse("", "*.*_old", "", " *.*_OLD ");
    assertThat(findings()).isEmpty();
  }

  @Test
  void anIncludeIsRefusedIfItSelectsNothingAtAll() {
    selection = Selection.parse("public.u, public.typo", "", "");
    catalog(table("1", "u"));
    assertThat(findings()).singleElement().asString().startsWith("warning 'public.typo'");

    selection = Selection.parse("public.u", "*.u", "");
    catalog(table("1", "u"));
    assertThat(findings()).singleElement().asString().startsWith("error 'public.u'");
  }

  private List<String> findings() {
    Findings findings = new Findings();
    selection.check(findings);
    return findings.all().stream()
        .map(it -> (it.error() ? "error " : "warning ") + it.message())
        .toList();
  }

  private void restart(String tables, String columns) {
    String stored = selection.matches().text();
    selection = Selection.parse("", tables, columns);
    selection.matches().restore(stored);
  }

  private void catalog(SourceRelation... relations) {
    selection.matches().observeAll(List.of(relations));
  }

  private List<String> columnsOf(String table, String... columns) {
    return List.of(columns).stream()
        .filter(it -> selection.hasColumn("public", table, it))
        .toList();
  }

  private static SourceRelation table(String id, String name, String... columns) {
    Map<Integer, String> numbered = new HashMap<>();
    for (String column : columns) {
      numbered.put(numbered.size() + 1, column);
    }
    return SourceRelation.table(id, "public", name, numbered);
  }
}
