package io.tailrace.source.mssql.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlServerUrlTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "mssql+ct://app:p%40ss+w%3Bd@db:1444/shop?poll_interval=2s&encrypt=false",
        " MSSQL+CT://app:p@ss+w;d@db:1444/shop/?encrypt=false&POLL_INTERVAL=2000ms&\r\n",
        "mssql+ct://db:1444?database=shop&user=app&password=p@ss+w;d&encrypt=false&poll_interval=2S"
      })
  void readsTheUriForm(String text) {
    SqlServerUrl url = parse(text);
    assertThat(url.jdbcUrl()).isEqualTo("jdbc:sqlserver://db");
    assertThat(url.properties()).containsEntry("portNumber", "1444");
    assertShop(url);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:sqlserver://db:1444;databaseName=shop;user=app;password={p@ss+w;d};encrypt=false;poll_interval=2s",
        "JDBC:SQLServer://db:1444; Database = shop ;;UserName=app; Password= {p@ss+w;d} ;Poll_Interval=2 s;Encrypt=false;\n"
      })
  void readsTheJdbcForm(String text) {
    assertThat(parse(text).jdbcUrl()).isEqualTo("jdbc:sqlserver://db:1444");
    assertShop(parse(text));
  }

  private static void assertShop(SqlServerUrl url) {
    assertThat(url.properties())
        .containsEntry("databaseName", "shop")
        .containsEntry("user", "app")
        .containsEntry("password", "p@ss+w;d")
        .containsEntry("encrypt", "false")
        .doesNotContainKey("poll_interval");
    assertThat(url.pollInterval()).contains(Duration.ofSeconds(2));
    assertThat(url.toString()).doesNotContain("p@ss");
  }

  @Test
  void takesIpv6AddressesAndNamedInstances() {
    assertThat(parse("mssql+ct://[::1]:1433/d").properties()).containsEntry("serverName", "::1");
    assertThat(parse("mssql+ct://db%5CEXPRESS/d").jdbcUrl()).endsWith("//db\\EXPRESS");
  }

  @Test
  void keysReplaceTheLoginAndTheUrlReplacesOnlyDefaults() {
    SqlServerUrl url =
        SqlServerUrl.parse("mssql+ct://a:b@db/d?sockettimeout=5&ResponseBuffering=full", "c", "d");
    assertThat(url.properties())
        .containsEntry("user", "c")
        .containsEntry("password", "d")
        .containsEntry("socketTimeout", "5")
        .containsEntry("responseBuffering", "adaptive");
  }

  @ParameterizedTest
  @CsvSource({"500ms,500", "1.5s,1500", "1m30s,90000", "24h,86400000"})
  void readsIntervals(String text, long millis) {
    assertThat(parse("mssql+ct://db/d?poll_interval=" + text).pollInterval())
        .contains(Duration.ofMillis(millis));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "2", "0s", "-1s", "2sec", "soon", "25h"})
  void namesABadInterval(String text) {
    assertThatThrownBy(() -> parse("mssql+ct://db/d?poll_interval=" + text))
        .hasMessageContaining("poll_interval is '" + text + "'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mssql://app:secret@db/d",
        "mssql+ct://app:secret/x@db/d",
        "mssql+ct://app:secret%@db/d",
        "mssql+ct://app:secret@db:port/d",
        "mssql+ct://db&password=secret",
        "mssql+ct://db/d?poll_interval=2s;password=secret",
        "jdbc:sqlserver://db,password=secret",
        "jdbc:sqlserver://app:secret@db",
        "jdbc:sqlserver://db;password=my;secret",
        "jdbc:sqlserver://db;password={secret"
      })
  void refusesWithoutRepeatingThePassword(String text) {
    assertThatThrownBy(() -> parse(text))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("connection.url")
        .hasMessageNotContaining("secret");
  }

  @Property(seed = "1")
  void anyPasswordSurvivesEitherQuoting(
      @ForAll @StringLength(min = 1) @Chars({'a', ' ', ';', '{', '}', '=', '@', '%', '+', '/', 'é'})
          String password) {
    String encoded = URLEncoder.encode(password, UTF_8).replace("+", "%20");
    String braced = "{" + password.replace("}", "}}") + "}";
    for (String url :
        List.of("mssql+ct://u:" + encoded + "@db", "jdbc:sqlserver://db;password=" + braced)) {
      assertThat(parse(url).properties()).containsEntry("password", password);
    }
  }

  @Property(tries = 3000, seed = "2")
  void aDamagedUrlIsRefusedOrIsOneThatTheDriverReadsAndNeverShowsItsPassword(@ForAll long seed)
      throws SQLException {
    Random random = new Random(seed);
    StringBuilder text =
        new StringBuilder(
            random.nextBoolean()
                ? "mssql+ct://ann@[::1]:1433/my%20shop?poll_interval=1m30s&password=hush"
                : "jdbc:sqlserver://db:1433;database={shop};poll_interval=1.5s;password=hush");
    String noise = ":/?@[]{};&=, \n\0a9%";
    for (int i = random.nextInt(4); i >= 0; i--) {
      int at = random.nextInt(text.length());
      text.replace(at, at + random.nextInt(3), "" + noise.charAt(random.nextInt(noise.length())));
    }

    SqlServerUrl url;
    try {
      url = parse(text.toString());
    } catch (ConfigException e) {
      assertThat(e).hasMessageStartingWith("connection.url").hasMessageNotContaining("hush");
      return;
    }
    assertThat(url.toString()).doesNotContain("hush", ";");
    assertThat(new SQLServerDriver().acceptsURL(url.jdbcUrl())).as(url.jdbcUrl()).isTrue();
  }

  private static SqlServerUrl parse(String text) {
    return SqlServerUrl.parse(text, null, null);
  }
}
