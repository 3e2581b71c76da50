package io.tailrace.core.debezium;

/** The names and marker values that the format's writer and reader must agree on. */
public final class DebeziumNames {
  /** Stands in for an unchanged value that the source did not send. */
  public static final String PLACEHOLDER = "__debezium_unavailable_value";

  /** Our envelope field that lists the columns of {@code after} that were not sent. */
  public static final String UNCHANGED = "unchanged";

  /**
   * Our envelope field that maps {@code before.column} and {@code after.column} to PostgreSQL's
   * text, for the values that their fields cannot hold exactly.
   */
  public static final String EXACT = "exact";

  /**
   * The value of {@code source.snapshot} in the first row of a snapshot of a table without a key.
   */
  public static final String FIRST_ROW = "first_in_data_collection";

  /** The header of a delete that is the first half of a change of the key. */
  public static final String NEW_KEY = "__debezium.newkey";

  public static final String DATE = "io.debezium.time.Date";
  public static final String TIME = "io.debezium.time.Time";
  public static final String MICRO_TIME = "io.debezium.time.MicroTime";
  public static final String TIMESTAMP = "io.debezium.time.Timestamp";
  public static final String MICRO_TIMESTAMP = "io.debezium.time.MicroTimestamp";
  public static final String ZONED_TIME = "io.debezium.time.ZonedTime";
  public static final String ZONED_TIMESTAMP = "io.debezium.time.ZonedTimestamp";
  public static final String MICRO_DURATION = "io.debezium.time.MicroDuration";
  public static final String VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal";
  public static final String BITS = "io.debezium.data.Bits";
  public static final String JSON = "io.debezium.data.Json";
  public static final String UUID = "io.debezium.data.Uuid";
  public static final String XML = "io.debezium.data.Xml";
  public static final String POINT = "io.debezium.data.geometry.Point";

  /** The schema parameter of a decimal's precision. */
  public static final String PRECISION = "connect.decimal.precision";

  // Debezium's numbers for the infinities. Those of timestamps are the same in every unit.
  public static final int LAST_DAY = 2_146_033_979;
  public static final int FIRST_DAY = -2_147_472_691;
  static final long LAST_TIME = 9_223_372_036_825_200_000L;
  static final long FIRST_TIME = -9_223_372_036_832_400_000L;

  private DebeziumNames() {}

  /** In some modes Debezium sends the ends of the range instead of its own two numbers. */
  public static boolean isInfinite(long timestamp) {
    return timestamp == LAST_TIME
        || timestamp == FIRST_TIME
        || timestamp == Long.MAX_VALUE
        || timestamp == Long.MIN_VALUE;
  }
}
