package io.tailrace.testing.mssql.standin;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** Writes replies as TDS packets. Numbers are little-endian. */
final class PacketWriter {
  static final int HEADER = 8;
  private static final int PACKET = 4096;
  private static final byte REPLY = 4;

  private final OutputStream out;
  private final byte[] packet = new byte[PACKET];
  private int length = HEADER;

  PacketWriter(OutputStream out) {
    this.out = out;
  }

  PacketWriter number(long value, int bytes) {
    for (int i = 0; i < bytes; i++) {
      makeRoom();
      packet[length++] = (byte) (value >> (8 * i));
    }
    return this;
  }

  PacketWriter u8(int value) {
    return number(value, 1);
  }

  PacketWriter u16(int value) {
    return number(value, 2);
  }

  PacketWriter hex(String digits) {
    return bytes(HexFormat.of().parseHex(digits.replace(" ", "")));
  }

  PacketWriter bytes(byte[] bytes) {
    for (int done = 0; done < bytes.length; ) {
      makeRoom();
      int part = Math.min(bytes.length - done, PACKET - length);
      System.arraycopy(bytes, done, packet, length, part);
      length += part;
      done += part;
    }
    return this;
  }

  /** UTF-16LE that keeps lone surrogates, which a charset encoder would replace. */
  static byte[] utf16(String text) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * text.length()).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asCharBuffer().put(text);
    return bytes.array();
  }

  void endMessage() {
    send(true);
  }

  private void makeRoom() {
    if (length == PACKET) {
      send(false);
    }
  }

  private void send(boolean last) {
    ByteBuffer.wrap(packet).put(REPLY).put((byte) (last ? 1 : 0)).putShort((short) length);
    try {
      out.write(packet, 0, length);
      if (last) {
        out.flush();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    length = HEADER;
  }
}
