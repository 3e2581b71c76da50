package io.tailrace.testing.cockroach.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The server's side of the PostgreSQL protocol's message framing. */
final class Wire {
  private final DataInputStream in;
  private final DataOutputStream out;
  private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
  private final DataOutputStream body = new DataOutputStream(pending);

  Wire(Socket socket) throws IOException {
    socket.setTcpNoDelay(true);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
  }

  char readType() throws IOException {
    return (char) in.readUnsignedByte();
  }

  ByteBuffer readBody() throws IOException {
    return ByteBuffer.wrap(in.readNBytes(in.readInt() - Integer.BYTES));
  }

  static String string(ByteBuffer message) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (byte next = message.get(); next != 0; next = message.get()) {
      text.write(next);
    }
    return text.toString(UTF_8);
  }

  void declineEncryption() throws IOException {
    out.write('N');
    flush();
  }

  void authenticated() throws IOException {
    body.writeInt(0);
    send('R');
  }

  void ready(char status) throws IOException {
    body.write(status);
    send('Z');
    flush();
  }

  void error(SqlError error) throws IOException {
    send('E', "SERROR", "C" + error.state(), "M" + error.getMessage(), "");
  }

  void describe(List<Result.Field> fields) throws IOException {
    body.writeShort(fields.size());
    for (Result.Field field : fields) {
      write(field.name());
      body.writeInt(0); // table
      body.writeShort(0); // column
      body.writeInt(field.type());
      body.writeShort(-1); // size
      body.writeInt(-1); // modifier
      body.writeShort(0); // text format
    }
    send('T');
  }

  void row(List<@Nullable String> values) throws IOException {
    body.writeShort(values.size());
    for (String value : values) {
      byte[] bytes = value == null ? new byte[0] : value.getBytes(UTF_8);
      body.writeInt(value == null ? -1 : bytes.length);
      body.write(bytes);
    }
    send('D');
  }

  /** Sends what has been written of a message, followed by these strings. */
  void send(char type, String... strings) throws IOException {
    for (String string : strings) {
      write(string);
    }
    out.write(type);
    out.writeInt(Integer.BYTES + pending.size());
    pending.writeTo(out);
    pending.reset();
  }

  void flush() throws IOException {
    out.flush();
  }

  private void write(String string) throws IOException {
    body.write(string.getBytes(UTF_8));
    body.write(0);
  }
}
