package io.tailrace.core.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.UUID;

/** Digests of what must stay the same for a table's snapshot to stay valid. */
public final class Fingerprint {
  private Fingerprint() {}

  /** Eleven characters that depend on the JSON form of the parts. Offsets store them. */
  public static String of(Object... parts) {
    UUID digest = UUID.nameUUIDFromBytes(Json.write(parts).getBytes(UTF_8));
    byte[] bytes = ByteBuffer.allocate(Long.BYTES).putLong(digest.getMostSignificantBits()).array();
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
