package io.tailrace.core.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.config.Findings;
import io.tailrace.core.source.api.SourceConfig;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnsafeSettingsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "column.mask.with.12.chars",
        "column.mask.hash.SHA-256.with.salt.x",
        "column.truncate.to.5.chars",
        "column.include.list",
        "column.blacklist",
        "columns.mask",
        "schema.exclude.list",
        "table.whitelist",
        "Exclude_Columns",
        "include.tables",
        "snapshot.select.statement.overrides"
      })
  void aKeyThatWouldKeepDataBackElsewhereIsRefused(String key) {
    assertThat(check(key)).extracting(Findings.Finding::key).containsExactly(key);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "columns.exclude",
        "topic.creation.big.exclude",
        "transforms.route.regex",
        "include.schema.changes",
        "schema.history.internal.kafka.topic"
      })
  void othersPass(String key) {
    assertThat(check(key)).isEmpty();
  }

  private static List<Findings.Finding> check(String key) {
    Findings findings = new Findings();
    UnsafeSettings.check(
        Map.of(key, "public.u.pw"),
        SourceConfig.definition("", SourceConfig.OnPositionLost.FAIL).names(),
        findings);
    return findings.all();
  }
}
