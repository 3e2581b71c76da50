package io.tailrace.core.selection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SelectionTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "sales.orders",
        " sales . orders ",
        "SALES.Orders",
        "hr.*,\r\n  sales.ord*",
        "sales.orders,",
        "\"sales\".\"orders\"",
        "*.orders"
      })
  void aNameMatchesHoweverItIsTyped(String include) {
    Selection selection = Selection.parse(include, "", "");

    assertThat(selection.hasTable("sales", "orders")).isTrue();
    assertThat(selection.hasTable("sales", "reorders")).isFalse();
  }

  @Test
  void aQuotedPartMatchesExactly() {
    Selection selection = Selection.parse("public.\"A.b,*\"\"\"", "", "");

    assertThat(selection.hasTable("public", "A.b,*\"")).isTrue();
    assertThat(selection.hasTable("public", "a.b,*\"")).isFalse();
    assertThat(selection.hasTable("public", "A.b,x\"")).isFalse();
  }

  @Test
  void exclusionWinsAndNothingIncludedMeansEverything() {
    Selection selection = Selection.parse("", "*.tmp_*", "public.users.pass*");

    assertThat(selection.hasTable("any", "line\nend")).isTrue();
    assertThat(selection.hasTable("public", "tmp_1")).isFalse();
    assertThat(selection.hasColumn("public", "users", "password")).isFalse();
    assertThat(selection.hasColumn("public", "guests", "password")).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"orders", "a.b.c", "a.", "a.\"b", "a.b,,c.d", ".b"})
  void anIncompleteNameIsRefusedWithItsKeyAndForm(String include) {
    assertThatThrownBy(() -> Selection.parse(include, "", ""))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("tables.include", "schema.table");
  }
}
