package io.tailrace.core.log;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import org.jspecify.annotations.Nullable;

/**
 * A compressed text: the size of its UTF-8 as four bytes, lowest first, then one LZ4 block. It has
 * no checksum of its own.
 */
public final class PackedText {
  static final String CODEC = "lz4";

  /**
   * The library is the worker's, which Kafka's clients need too. It uses native code only from the
   * system's class loader, so a copy in the plugin would take twice the time. Where native code
   * cannot be loaded, it uses Java's.
   */
  private static final LZ4Factory LZ4 = LZ4Factory.fastestInstance();

  /** No byte of a block stands for more. */
  private static final long BEST_RATIO = 255;

  private final byte[] bytes;

  private PackedText(byte[] bytes) {
    this.bytes = bytes;
  }

  public static PackedText of(String text) {
    byte[] utf8 = text.getBytes(UTF_8);
    return of(utf8, utf8.length);
  }

  /** Packs the first bytes of an array. */
  static PackedText of(byte[] utf8, int size) {
    LZ4Compressor compressor = LZ4.fastCompressor();
    int room = compressor.maxCompressedLength(size);
    byte[] packed = new byte[Integer.BYTES + room];
    ByteBuffer.wrap(packed).order(LITTLE_ENDIAN).putInt(size);
    int length = compressor.compress(utf8, 0, size, packed, Integer.BYTES, room);
    return new PackedText(Arrays.copyOf(packed, Integer.BYTES + length));
  }

  /**
   * Takes back what {@link #bytes} gave, without a copy.
   *
   * @throws IllegalArgumentException if the bytes cannot hold a text of the size that they state
   */
  public static PackedText from(byte[] bytes) {
    PackedText packed = new PackedText(bytes);
    if (bytes.length <= Integer.BYTES
        || packed.size() < 0
        || packed.size() > BEST_RATIO * bytes.length) {
      throw damaged(null);
    }
    return packed;
  }

  /** Not a copy. */
  public byte[] bytes() {
    return bytes;
  }

  /** The bytes of the text in UTF-8. */
  public int size() {
    return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN).getInt();
  }

  /**
   * Unpacks the text, at each call.
   *
   * @throws IllegalArgumentException if it is damaged
   */
  public String text() {
    byte[] utf8 = new byte[size()];
    try {
      int size =
          LZ4.safeDecompressor()
              .decompress(bytes, Integer.BYTES, bytes.length - Integer.BYTES, utf8, 0);
      if (size != utf8.length) {
        throw damaged(null);
      }
    } catch (LZ4Exception | IndexOutOfBoundsException e) {
      throw damaged(e);
    }
    return new String(utf8, UTF_8);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PackedText packed && Arrays.equals(bytes, packed.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }

  private static IllegalArgumentException damaged(@Nullable Exception cause) {
    return new IllegalArgumentException("its compressed text is damaged", cause);
  }
}
