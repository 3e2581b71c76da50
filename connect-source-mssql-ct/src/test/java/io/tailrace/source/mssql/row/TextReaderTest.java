package io.tailrace.source.mssql.row;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.source.mssql.config.SqlServerSettings.InvalidText;
import java.lang.reflect.Proxy;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class TextReaderTest {
  private static final String NOT_UTF8 = "61ff62";

  @Test
  void bytesThatAreNotUtf8FollowTheSetting() throws SQLException {
    assertThatThrownBy(() -> read(NOT_UTF8, false, InvalidText.FAIL))
        .hasMessageContainingAll("dbo.t.c", "not UTF-8", "invalid.text=replace");
    assertThatThrownBy(() -> read(NOT_UTF8, true, InvalidText.REPLACE))
        .hasMessageContaining("could merge two keys");
    assertThat(read(NOT_UTF8, false, InvalidText.REPLACE)).isEqualTo("a\uFFFDb");
  }

  @Test
  void aStoredReplacementCharacterIsAValueLikeAnyOther() throws SQLException {
    assertThat(read("61efbfbd62", true, InvalidText.FAIL)).isEqualTo("a\uFFFDb");
  }

  private static String read(String hex, boolean key, InvalidText policy) throws SQLException {
    byte[] bytes = HexFormat.of().parseHex(hex);
    ResultSet row =
        (ResultSet)
            Proxy.newProxyInstance(
                TextReaderTest.class.getClassLoader(),
                new Class<?>[] {ResultSet.class},
                (proxy, method, arguments) ->
                    method.getName().equals("getBytes") ? bytes : new String(bytes, UTF_8));
    return new TextReader("dbo.t.c", key, policy).utf8(row, 1);
  }
}
