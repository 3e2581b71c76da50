package io.tailrace.source.postgres.ddl.event;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.sql.SQLException;
import java.util.Base64;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Picks the triggers' events from the stream's logical messages, which any role can write. See
 * install-messages.sql. A message is {@code signature stamp nonce more|last base64}. The signature
 * covers the rest and the transaction's id, so a message holds in no other transaction; the stamps
 * of one never go back, so it holds in no other place.
 */
public final class SignedMessageReader {
  private static final String PREFIX = "tailrace";
  private static final String ALGORITHM = "HmacSHA256";
  private static final int SIGNATURE = 64;

  private final Queries.Work<Optional<byte[]>> keys;
  private final ServerEncoding encoding;
  private final Set<String> noncesAtStamp = new HashSet<>();
  private ByteArrayOutputStream pieces = new ByteArrayOutputStream();
  private Position stamp = Position.address(0);
  private @Nullable Mac mac;
  private boolean keyIsFresh;
  private long xid;

  /**
   * @param keys reads the key as it is now
   * @param recentXid the 64 bits of a transaction id near those that the stream will begin with
   */
  public SignedMessageReader(
      Queries.Work<Optional<byte[]>> keys, long recentXid, ServerEncoding encoding)
      throws SQLException {
    this.encoding = encoding;
    this.keys = keys;
    this.xid = recentXid;
    readKey();
  }

  /** The stream gives 32 bits of a transaction's id. */
  public void begin(long lowBits) {
    xid += (int) (lowBits - xid);
    stamp = Position.address(0);
    noncesAtStamp.clear();
    pieces.reset();
    keyIsFresh = false;
  }

  /** Returns the text of the event that this message completes, if it does. */
  public Optional<String> read(String prefix, ByteBuffer content) throws SQLException {
    if (!prefix.equals(PREFIX) || content.remaining() <= SIGNATURE || !isAuthentic(content)) {
      return Optional.empty();
    }
    String[] fields = ISO_8859_1.decode(content).toString().split(" ", 5);
    Position stamped = Position.parse(fields[1]);
    if (stamped.isAfter(stamp)) {
      stamp = stamped;
      noncesAtStamp.clear();
    }
    if (!stamped.equals(stamp) || !noncesAtStamp.add(fields[2])) {
      return Optional.empty();
    }
    pieces.writeBytes(Base64.getMimeDecoder().decode(fields[4]));
    if (fields[3].equals("more")) {
      return Optional.empty();
    }
    byte[] event = pieces.toByteArray();
    pieces = new ByteArrayOutputStream();
    // Version 2 of the triggers sent UTF-8, and no space before it.
    return Optional.of(
        (event[0] == ' ' ? encoding : ServerEncoding.UTF8).decode(event, 0, event.length));
  }

  /** An administrator may have upgraded the triggers, which makes the key, since it was read. */
  private boolean isAuthentic(ByteBuffer content) throws SQLException {
    if (isSigned(content)) {
      return true;
    }
    if (keyIsFresh) {
      return false;
    }
    readKey();
    return isSigned(content);
  }

  private boolean isSigned(ByteBuffer content) {
    if (mac == null) {
      return false;
    }
    byte[] signature = new byte[SIGNATURE];
    mac.update(Long.toString(xid).getBytes(UTF_8));
    mac.update(content.duplicate().get(signature));
    return MessageDigest.isEqual(
        signature, HexFormat.of().formatHex(mac.doFinal()).getBytes(UTF_8));
  }

  private void readKey() throws SQLException {
    keys.run().ifPresent(key -> mac = macOf(key));
    keyIsFresh = true;
  }

  private static Mac macOf(byte[] key) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(key, ALGORITHM));
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java platform has " + ALGORITHM, e);
    }
  }
}
