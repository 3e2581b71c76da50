package io.tailrace.sink.postgres.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

/**
 * How the source's names are spelled on the target.
 *
 * @param schemas the target's schema for each source schema that does not keep its name
 * @param lowerCase whether names are folded to lower case
 */
public record Naming(Map<String, String> schemas, boolean lowerCase) {
  public static final Naming SAME = new Naming(Map.of(), false);

  private static final int MOST_BYTES = 63;
  private static final int DIGEST_DIGITS = 8;

  public Naming {
    schemas = Map.copyOf(schemas);
  }

  /** Whether a schema of the target is the server's or the sink's own. */
  public static boolean isReserved(String schema) {
    return schema.equals("tailrace") || schema.startsWith("pg_");
  }

  public String schema(String source) {
    return schemas.getOrDefault(source, name(source));
  }

  /** The target's name for a table, a column or anything else that is not a schema. */
  public String name(String source) {
    return fitted(lowerCase ? source.toLowerCase(Locale.ROOT) : source);
  }

  /** Other databases allow longer names. PostgreSQL would cut them, and could make one of two. */
  private static String fitted(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    if (bytes.length <= MOST_BYTES) {
      return name;
    }
    CharBuffer characters = CharBuffer.wrap(name);
    UTF_8
        .newEncoder()
        .encode(characters, ByteBuffer.allocate(MOST_BYTES - 1 - DIGEST_DIGITS), true);
    String digest = UUID.nameUUIDFromBytes(bytes).toString().substring(0, DIGEST_DIGITS);
    return name.substring(0, characters.position()) + '_' + digest;
  }
}
