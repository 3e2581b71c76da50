package io.tailrace.sink.postgres.schema.plan;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrecisionTest {
  @ParameterizedTest(name = "{0} into {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          numeric                        | numeric(10,2)                  | true
          numeric(8,4)[]                 | numeric(10,2)[]                | true
          numeric(12,2)                  | numeric(10,2)                  | false
          numeric(10,2)                  | numeric                        | false
          integer                        | numeric(10,-2)                 | true
          integer                        | numeric(10,0)                  | false
          double precision               | real                           | true
          double precision               | numeric(20,4)                  | true
          real                           | double precision               | false
          bigint                         | double precision               | true
          integer                        | double precision               | false
          bigint                         | integer                        | false
          timestamp without time zone    | date                           | true
          timestamp with time zone       | timestamp(0) with time zone    | true
          timestamp(3) without time zone | timestamp without time zone    | false
          time without time zone         | time(3) without time zone      | true
          date                           | timestamp(0) without time zone | false
          numeric                        | text                           | false
          numeric(19,4)                  | money                          | true
          numeric(10,2)                  | money                          | false
          text                           | name                           | true
          name                           | name                           | false
          """)
  void tellsWhatWouldBeRoundedWithoutAnError(String source, String target, boolean rounds) {
    assertThat(Precision.rounds(source, target)).isEqualTo(rounds);
  }
}
