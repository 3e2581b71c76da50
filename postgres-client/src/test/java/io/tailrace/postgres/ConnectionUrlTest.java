package io.tailrace.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.Driver;

class ConnectionUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      ignoreLeadingAndTrailingWhitespace = false,
      value = {
        "jdbc:postgresql://db:6432/shop?user=ann&password=a%26b+c|db:6432/shop|a&b c",
        "  postgres://ann:a%2Fb+c@db/shop \t|db:5432/shop|a/b+c",
        "'POSTGRESQL://ann:p@ss:#1@db:/shop/'|db:5432/shop|p@ss:#1",
        "\"postgresql+psycopg2://ann:x@[::1]:5433/my%20shop\"|[::1]:5433/my shop|x",
        "postgresql://ann:x@one:1,two/shop?target_session_attrs=read-write|one:1,two:5432/shop|x",
        "postgresql:///?host=::1&port=7&dbname=shop&user=ann&password=x|[::1]:7/shop|x",
        "jdbc:postgresql:shop?User=ann&PASSWORD=x&|localhost:5432/shop|x",
        "jdbc:postgresql://ann:x@my_db|my_db:5432/ann|x"
      })
  void readsUrlsAsPeoplePasteThem(String text, String place, String password) {
    ConnectionUrl url = ConnectionUrl.parse(text);

    assertThat(url).hasToString(place);
    assertThat(url.user()).isEqualTo("ann");
    assertThat(url.properties().get("password")).isEqualTo(password);
  }

  @Test
  void translatesParametersAndTakesOverrides() {
    ConnectionUrl url =
        ConnectionUrl.parse(
                "postgres://ann:x@db/shop?sslmode=Require&application_name=a&connect_timeout=3")
            .withCredentials(" bob ", "")
            .withDatabase("a/b?");

    assertThat(url.properties())
        .isEqualTo(
            Map.of(
                "user",
                "bob",
                "password",
                "x",
                "sslmode",
                "require",
                "ApplicationName",
                "a",
                "connectTimeout",
                "3"));
    assertThat(url.jdbcUrl()).isEqualTo("jdbc:postgresql://db:5432/a%2Fb%3F");
  }

  @ParameterizedTest
  @CsvSource({
    "mysql://db/shop, must start with",
    "postgres://db:99999/shop, port",
    "postgres://::1/shop, IPv6",
    "postgres://db/shop?sslmod=require, sslmod",
    "postgres://db/shop?host=/tmp, Unix sockets",
    "postgres://ann:100%@db/shop, %25",
    "postgres://ann:12/34@db/shop, percent-encode"
  })
  void namesWhatIsWrong(String text, String cause) {
    assertThatThrownBy(() -> ConnectionUrl.parse(text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(cause);
  }

  @Property(tries = 3000, seed = "2")
  void aPasswordArrivesWholeOrNotAtAllAndIsNeverShown(@ForAll long seed) {
    Random random = new Random(seed);
    StringBuilder built = new StringBuilder();
    for (int i = 0; i < 4; i++) {
      built.append(
          List.of("", "", "@", "/", "?", ":", "#", "&", "=", "%", ",", "[", "é", "12")
              .get(random.nextInt(14)));
      built.append(i == 3 || random.nextBoolean() ? "hush" : "");
    }
    String password = built.toString();

    assertThat(
            ConnectionUrl.parse("postgres://ann:" + URLEncoder.encode(password, UTF_8) + "@db/shop")
                .properties()
                .get("password"))
        .isEqualTo(password);
    String shown;
    try {
      ConnectionUrl raw = ConnectionUrl.parse("postgres://ann:" + password + "@db/shop");
      shown = raw + raw.jdbcUrl();
    } catch (IllegalArgumentException e) {
      assertThat(e).hasNoCause();
      shown = e.getMessage();
    }
    assertThat(shown).doesNotContain("hush");
  }

  @Property(tries = 3000, seed = "3")
  void aDamagedUrlIsRefusedOrIsOneThatTheDriverReads(@ForAll long seed) {
    Random random = new Random(seed);
    StringBuilder text =
        new StringBuilder(
            "jdbc:postgresql://ann:x@[::1]:5432,db/shop?sslmode=require&options=-c+a");
    String noise = ":/?@[]&=, \n\0a9%";
    for (int i = random.nextInt(4); i >= 0; i--) {
      int at = random.nextInt(text.length());
      text.replace(at, at + random.nextInt(3), "" + noise.charAt(random.nextInt(noise.length())));
    }

    ConnectionUrl url;
    try {
      url = ConnectionUrl.parse(text.toString());
    } catch (IllegalArgumentException e) {
      assertThat(e).isExactlyInstanceOf(IllegalArgumentException.class).hasMessageEndingWith(".");
      return;
    }
    assertThat(Driver.parseURL(url.jdbcUrl(), null)).containsEntry("PGDBNAME", url.database());
  }
}
