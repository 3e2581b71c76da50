package io.tailrace.source.cockroach.row;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.catalog.CockroachTable.Column;
import io.tailrace.source.cockroach.catalog.CockroachTable.IndexPart;
import io.tailrace.source.cockroach.catalog.ColumnType;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowDecoderTest {
  private static final Column ID = column(1, "id", "INT8");
  private static final Column SHARD = column(3, "shard", "INT8");

  /** A real PostgreSQL confirms that it knows each type by that name, and takes the text. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '\'',
      textBlock =
          """
          INT8 | -9223372036854775807 | bigint | -9223372036854775807
          DECIMAL | 1.2345678901234567890123456789E+3 | numeric | 1234.5678901234567890123456789
          DECIMAL(10) | 1e3 | numeric(10,0) | 1000
          DECIMAL(2000,2) | 1.50 | numeric | 1.50
          DECIMAL | "-Infinity" | numeric | -Infinity
          FLOAT8 | NaN | double precision | NaN
          FLOAT8 | -0 | double precision | -0
          FLOAT8 | 5E-324 | double precision | 5E-324
          STRING(3) COLLATE de | "\\u00e4\\ud83d\\ude00" | text | ä😀
          CHAR | "x" | character(1) | x
          "char" | "x" | text | x
          VARCHAR(5)[] | ["a,b", null, "NULL", "\\"\\\\"] | character varying(5)[] | {"a,b",NULL,"NULL","\\"\\\\"}
          BYTES[] | ["\\\\x01ff"] | bytea[] | {"\\\\x01ff"}
          BOOL[] | [] | boolean[] | {}
          BIT | "1" | bit(1) | 1
          VARBIT(8) | "" | bit varying(8) | ''
          DATE | "0044-03-15 BC" | date | 0044-03-15 BC
          TIME(3) | "24:00:00" | time(3) without time zone | 24:00:00
          TIMESTAMP | "0000-01-01T00:00:00" | timestamp without time zone | 0001-01-01 00:00:00 BC
          TIMESTAMP | "-infinity" | timestamp without time zone | -infinity
          TIMESTAMPTZ | "-0043-03-15T12:00:00Z" | timestamp with time zone | 0044-03-15 12:00:00+00 BC
          TIMESTAMPTZ(3) | "2026-01-01T01:00:00.5+05:30" | timestamp(3) with time zone | 2025-12-31 19:30:00.5+00
          TIMESTAMPTZ | "12026-01-01T00:00:00-01" | timestamp with time zone | 12026-01-01 01:00:00+00
          TIMESTAMPTZ | "infinity" | timestamp with time zone | infinity
          INTERVAL DAY TO SECOND(3) | "1 day 02:03:04.5" | interval | 1 day 02:03:04.5
          JSONB | {"n": 1.10, "big": 1e400, "z": [null]} | jsonb | {"n":1.10,"big":1e400,"z":[null]}
          JSONB | "text" | jsonb | "text"
          GEOMETRY(POINT,4326) | {"type": "Point"} | jsonb | {"type":"Point"}
          VECTOR(2) | "[1.5,2.5]" | real[] | {1.5,2.5}
          """)
  void givesOneTextInBothPhases(String type, String json, String postgres, String text) {
    RowDecoder decoder = decoder(type);
    Row copied = decoder.fromQuery(bytes("[1, " + json + "]"), new BitSet());
    Row streamed = decoder.fromFeed(bytes("{\"v\": " + json + ", \"x\": [{}], \"id\": 1}"), true);

    assertThat(streamed).isEqualTo(copied).isEqualTo(Row.of("1", text));
    assertThat(decoder.layout().fields().get(1).type()).isEqualTo(postgres);
    TestDatabase database = TestServer.shared().database("postgres");
    assertThat(database.queryOne("SELECT (?::text::" + postgres + " IS NULL)::text", text))
        .isEqualTo("false");
  }

  @ParameterizedTest
  @ValueSource(strings = {"JSONB[]", "TSVECTOR", "public.point3", "INT8; DROP TABLE t"})
  void knowsNoOtherTypes(String type) {
    assertThat(ColumnType.of(type)).isEmpty();
  }

  @Test
  void doubtsWhatTheFeedLeavesOpen() {
    RowDecoder decoder = decoder("JSONB");
    byte[] withNull = bytes("{\"id\": 1, \"v\": null}");
    assertThat(decoder.fromFeed(withNull, true)).isEqualTo(Row.of("1", null));
    assertThat(decoder.fromFeed(withNull, false)).isNull();
    assertThat(decoder.fromFeed(bytes("{\"id\": 1, \"v\": {\"__crdb_json_null__\": true}}"), true))
        .isNull();
    assertThat(decoder.fromFeed(bytes("{\"id\": 1}"), true)).isNull();
    assertThat(decoder.fromFeed(new byte[0], true)).isNull();
  }

  @Test
  void readsKeysWithOrWithoutTheShard() {
    RowDecoder decoder = decoder("STRING");
    assertThat(decoder.keyOnly("[15,7]").text()).isEqualTo("7\t" + Row.UNSENT);
    assertThat(decoder.key("[7]")).containsExactly("7");
    assertThatThrownBy(() -> decoder.key("[1,2,3]")).isInstanceOf(PositionLostException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"BOOL|\"yes\"", "INT8|[1]", "INT8[]|1", "TIMESTAMPTZ|\"2026-13-01T00:00:00+01\""})
  void namesTheColumnOfAValueThatItCannotRead(String type, String json) {
    assertThatThrownBy(() -> decoder(type).fromFeed(bytes("{\"id\":1,\"v\":" + json + "}"), true))
        .hasMessageContaining("column v of table public.t");
  }

  private static RowDecoder decoder(String type) {
    List<IndexPart> index =
        List.of(new IndexPart(SHARD, false, true), new IndexPart(ID, false, false));
    return new RowDecoder(
        new CockroachTable("104", "public", "t", List.of(ID, column(2, "v", type)), index, "1"));
  }

  private static Column column(int id, String name, String type) {
    return new Column(id, name, ColumnType.of(type).orElseThrow());
  }

  private static byte[] bytes(String json) {
    return json.getBytes(UTF_8);
  }
}
