package io.tailrace.source.mssql.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MappedTableTest {
  private static final String CI = "Latin1_General_CI_AS";
  private static final SqlServerColumn CODE =
      new SqlServerColumn(1, "co]de", "varchar", 9, 0, 0, CI, false, 2, false, false, false);
  private static final SqlServerColumn DAY =
      new SqlServerColumn(2, "day", "datetime", 8, 23, 3, "", false, 1, true, false, false);
  private static final String FOLD = "fold\\((.*?)\\)";
  private static final String FOLDED =
      "CASE WHEN LOWER($1) = $1 THEN LOWER(RTRIM($1)) ELSE RTRIM($1) END";
  private static final SqlServerSettings SETTINGS = settings(Map.of());

  @Test
  void asksForChangesAndPagesInTheirFixedShapes() {
    MappedTable table = MappedTable.of("42", table(CODE, DAY), SETTINGS);

    assertThat(TableQueries.changes(table))
        .isEqualTo(
            """
            SELECT c.SYS_CHANGE_OPERATION, CASE WHEN t.[day] IS NULL THEN 0 ELSE 1 END, \
            c.[day], fold(c.[co]]de]), t.[co]]de], t.[day], fold(t.[co]]de]) \
            FROM CHANGETABLE(CHANGES [dbo].[t], ?) AS c \
            LEFT JOIN [dbo].[t] AS t ON t.[day] = c.[day] AND t.[co]]de] = c.[co]]de] \
            ORDER BY c.SYS_CHANGE_VERSION"""
                .replaceAll(FOLD, FOLDED));
    assertThat(TableQueries.chunk(table, 10, true))
        .isEqualTo(
            """
            SELECT TOP (10) t.[co]]de], t.[day], fold(t.[co]]de]) FROM [dbo].[t] AS t \
            WHERE (t.[day] < CAST(? AS datetime)) OR (t.[day] = CAST(? AS datetime) \
            AND t.[co]]de] > CAST(? COLLATE Latin1_General_CI_AS AS varchar(9))) \
            ORDER BY t.[day] DESC, t.[co]]de]"""
                .replaceAll(FOLD, FOLDED));
    assertThat(
            TableQueries.after(
                table, table.sourceKeyOf(Row.of("A\t", "2020-01-13 00:00:00.003", "a\t"))))
        .containsExactly("2020-01-13T00:00:00.003", "2020-01-13T00:00:00.003", "A\t");
  }

  /** Offsets store it: if it changes, every table is copied again after an upgrade. */
  @Test
  void keepsItsFingerprint() {
    String fingerprint =
        MappedTable.of("42", table(CODE, DAY), SETTINGS).description().fingerprint();
    assertThat(fingerprint).isEqualTo("7:nDDPiFlpPgM");
    assertThat(MappedTable.beginVersion(fingerprint)).isEqualTo(7);
  }

  @Test
  void foldsTextKeysUnlessToldNotTo() {
    assertThat(MappedTable.of("42", table(CODE, DAY), SETTINGS).description().key())
        .containsExactly("day", "_key_co]de");
    assertThat(
            MappedTable.of("42", table(CODE, DAY), settings(Map.of("text.keys", "Verbatim")))
                .description()
                .key())
        .containsExactly("day", "co]de");
  }

  @Test
  void namesEachColumnThatCannotBeMirrored() {
    SqlServerColumn secret =
        new SqlServerColumn(3, "pin", "int", 4, 10, 0, "", true, 0, false, false, true);
    SqlServerTable table =
        table(CODE, DAY, secret, column(4, "v", "vector"), column(5, "_key_co]de", "int"));

    assertThat(TableDefects.of(table, settings(Map.of("columns.exclude", "dbo.t.day"))))
        .satisfiesExactly(
            defect -> assertThat(defect).contains("dbo.t.day is part of the key"),
            defect -> assertThat(defect).contains("dbo.t.pin is encrypted", "columns.exclude"),
            defect -> assertThat(defect).contains("dbo.t.v has type vector", "columns.exclude"),
            defect -> assertThat(defect).contains("two columns named _key_co]de"));
  }

  @Test
  void copiesOnlyWhereTheRowsMayHaveChanged() {
    SqlServerColumn a = column(3, "a", "int");
    SqlServerColumn b = column(4, "b", "int");
    SqlServerTable before = table(DAY, a, b);

    assertThat(table(DAY, b).rewrittenSince(before)).isEmpty();
    assertThat(table(DAY, column(3, "renamed", "bigint"), b).rewrittenSince(before)).isEmpty();
    assertThat(table(DAY, column(3, "a", "real"), b).rewrittenSince(before))
        .contains("column a was altered");
    assertThat(table(DAY, a, b, column(5, "c", "int")).rewrittenSince(before))
        .contains("column c was added");
    assertThat(table(DAY, a, column(4, "c", "int")).rewrittenSince(before)).isPresent();
  }

  @ParameterizedTest
  @CsvSource({"9, 10, false", "9, -1, false", "9, 8, true", "-1, 8000, true"})
  void copiesAfterAColumnIsShortened(int before, int after, boolean copied) {
    IntFunction<SqlServerTable> sized =
        size ->
            table(
                new SqlServerColumn(
                    3, "v", "varchar", size, 0, 0, CI, true, 0, false, false, false));
    assertThat(sized.apply(after).rewrittenSince(sized.apply(before)).isPresent())
        .isEqualTo(copied);
  }

  @Test
  void thePollKeyReplacesTheUrlsInterval() {
    String url = "mssql+ct://db/d?poll_interval=2s";
    assertThat(SETTINGS.pollInterval()).hasSeconds(1);
    assertThat(settings(Map.of("connection.url", url)).pollInterval()).hasSeconds(2);
    assertThat(settings(Map.of("connection.url", url, "poll.interval.ms", "3000")).pollInterval())
        .hasSeconds(3);
    assertThatThrownBy(() -> settings(Map.of("poll.interval.ms", "0")))
        .hasMessageContaining("poll.interval.ms");
  }

  private static SqlServerColumn column(int id, String name, String type) {
    return new SqlServerColumn(id, name, type, 4, 0, 0, "", true, 0, false, false, false);
  }

  private static SqlServerTable table(SqlServerColumn... columns) {
    return new SqlServerTable(42, "dbo", "t", OptionalLong.of(7), false, List.of(columns));
  }

  private static SqlServerSettings settings(Map<String, String> more) {
    Map<String, String> config =
        new HashMap<>(Map.of("topic.prefix", "p", "connection.url", "mssql+ct://db/d"));
    config.putAll(more);
    return SqlServerSettings.of(new SourceConfig(SqlServerSettings.definition(), config));
  }
}
