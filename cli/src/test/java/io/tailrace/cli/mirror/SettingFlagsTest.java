package io.tailrace.cli.mirror;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SettingFlagsTest {
  @Test
  void changeOnlyTheKeysThatTheyName() {
    Map<String, String> remembered = Map.of("kept", "1", "changed", "2", "removed", "3");

    assertThat(apply(remembered, " changed =a=b", "removed=", "added=4"))
        .isEqualTo(Map.of("kept", "1", "changed", "a=b", "added", "4"));
  }

  @Test
  void aNewResyncIsNotConfinedToTheLastOnesTables() {
    assertThat(apply(Map.of("resync.id", "1", "resync.tables", "public.a"), "resync.id=2"))
        .isEqualTo(Map.of("resync.id", "2"));
  }

  @Test
  void refuseAKeyThatIsGivenTwice() {
    assertThatThrownBy(() -> apply(Map.of(), "columns.exclude=s.t.a", "columns.exclude=s.t.b"))
        .hasMessageContainingAll("columns.exclude twice", "commas");
    assertThat(apply(Map.of(), "columns.exclude=s.t.a,s.t.b")).containsValue("s.t.a,s.t.b");
  }

  @Test
  void refuseTextWithoutAKeyAndDoNotQuoteIt() {
    assertThatThrownBy(() -> apply(Map.of(), "hunter2"))
        .hasMessageContaining("KEY=VALUE")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void arePrintedAsAShellTakesThem() {
    assertThat(SettingFlags.format(Side.SINK, Map.of("b", "it's.*\033[0m", "a", "x:y,z")))
        .containsExactly("--sink a=x:y,z", "--sink 'b=it'\\''s.* [0m'");
  }

  private static Map<String, String> apply(Map<String, String> remembered, String... flags) {
    return SettingFlags.apply(Side.SOURCE, List.of(flags), remembered);
  }
}
