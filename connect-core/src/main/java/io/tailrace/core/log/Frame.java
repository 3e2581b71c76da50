package io.tailrace.core.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Locale;
import java.util.Map;
import java.util.zip.CRC32C;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka record of the log: a part of a run's text.
 *
 * @param sequence counts up from 0 within the run
 */
public record Frame(String run, long sequence, End end, String body) {
  private static final int FORMAT = 1;

  public static final Schema SCHEMA =
      SchemaBuilder.struct()
          .name("io.tailrace.Frame")
          .field("tailrace", Schema.INT32_SCHEMA)
          .field("run", Schema.STRING_SCHEMA)
          .field("seq", Schema.INT64_SCHEMA)
          .field("end", Schema.STRING_SCHEMA)
          .field("crc", Schema.INT32_SCHEMA)
          .field("body", Schema.STRING_SCHEMA)
          .build();

  /** How a frame ends. */
  public enum End {
    /** Outside any transaction or entry. */
    WHOLE,
    /** Inside one that began with this frame or an earlier one of its kind. */
    MORE,
    /** What the frames before it left unfinished is void. */
    ABORT
  }

  public Struct toStruct() {
    return new Struct(SCHEMA)
        .put("tailrace", FORMAT)
        .put("run", run)
        .put("seq", sequence)
        .put("end", end.name().toLowerCase(Locale.ROOT))
        .put("crc", checksum())
        .put("body", body);
  }

  /** Whether a record's value claims to be a frame, of whatever format. */
  public static boolean isFrame(@Nullable Object value) {
    return field(value, "tailrace") instanceof Number;
  }

  /**
   * Reads a record's value as a converter gives it, with or without a schema.
   *
   * @throws IllegalArgumentException with the cause, if it is not a sound frame of this format
   */
  public static Frame from(@Nullable Object value) {
    if (!isFrame(value)) {
      throw new IllegalArgumentException(
          "it is not a Tailrace frame. Either something else writes to the topic, or source and"
              + " sink do not use the same structured converter with the same settings");
    }
    long format = require(value, "tailrace", Number.class).longValue();
    if (format != FORMAT) {
      throw new IllegalArgumentException(
          "it has format %s and this release reads format %s. Upgrade the sink"
              .formatted(format, FORMAT));
    }
    Frame frame =
        new Frame(
            require(value, "run", String.class),
            require(value, "seq", Number.class).longValue(),
            End.valueOf(require(value, "end", String.class).toUpperCase(Locale.ROOT)),
            require(value, "body", String.class));
    if (frame.checksum() != require(value, "crc", Number.class).longValue()) {
      throw new IllegalArgumentException(
          "its checksum is wrong, so it was damaged, or altered by a transformation");
    }
    return frame;
  }

  private int checksum() {
    CRC32C crc = new CRC32C();
    crc.update((run + ' ' + sequence + ' ' + end + ' ').getBytes(UTF_8));
    crc.update(body.getBytes(UTF_8));
    return (int) crc.getValue();
  }

  private static <T> T require(@Nullable Object value, String name, Class<T> type) {
    Object field = field(value, name);
    if (!type.isInstance(field)) {
      throw new IllegalArgumentException("its field " + name + " is missing or damaged");
    }
    return type.cast(requireNonNull(field));
  }

  private static @Nullable Object field(@Nullable Object value, String name) {
    if (value instanceof Struct struct) {
      return struct.schema().field(name) == null ? null : struct.get(name);
    }
    return value instanceof Map<?, ?> map ? map.get(name) : null;
  }
}
