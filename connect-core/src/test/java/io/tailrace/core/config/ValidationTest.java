package io.tailrace.core.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.source.api.SourceConfig;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValidationTest {
  private static final ConfigDef KEYS =
      SourceConfig.definition("", SourceConfig.OnPositionLost.FAIL);

  @ParameterizedTest
  @CsvSource({
    "table.include, tables.include",
    "table.include.list, tables.include",
    "tables.include.list, tables.include",
    "Snapshot_Mode, snapshot.mode",
    "conection.user, connection.user"
  })
  void aMistypedKeyIsNamedWithTheOneThatWasMeant(String typed, String meant) {
    assertThat(Validation.check(KEYS, with(typed), findings -> {}).all())
        .singleElement()
        .satisfies(
            finding -> {
              assertThat(finding.key()).isEqualTo(typed);
              assertThat(finding.message()).contains("Did you mean " + meant + "?");
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"name", "tasks.max", "transforms", "value.converter", "topic.creation.groups"})
  void connectsOwnKeysPassAndTheDatabaseIsChecked(String key) {
    Findings findings = Validation.check(KEYS, with(key), found -> found.warning("k", "checked"));

    assertThat(findings.all()).extracting(Findings.Finding::message).containsExactly("checked");
  }

  @Test
  void aCheckThatThrowsCountsAgainstTheUrl() {
    Findings findings =
        Validation.check(
            KEYS,
            with("name"),
            found -> {
              throw new ConnectException("no route");
            });

    assertThat(findings.all())
        .containsExactly(new Findings.Finding(ConfigKeys.URL, "no route", true));
  }

  private static Map<String, String> with(String key) {
    return Map.of("topic.prefix", "shop", ConfigKeys.URL, "url", key, "1");
  }
}
