package io.tailrace.testing.mssql.standin;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Serves one client, on one thread. */
final class TdsConnection {
  private static final int BATCH = 1;
  private static final int CALL = 3;
  private static final int ATTENTION = 6;
  private static final int LOGIN = 0x10;
  private static final int PRELOGIN = 0x12;
  private static final int ROWS_BETWEEN_CANCEL_CHECKS = 256;

  private final Socket socket;
  private final Instance instance;
  private final Function<Database, Interference> interference;
  private final DataInputStream in;
  private final Reply reply;
  private volatile @Nullable Session session;
  private boolean announcedTransaction;

  TdsConnection(Socket socket, Instance instance, Function<Database, Interference> interference)
      throws IOException {
    this.socket = socket;
    this.instance = instance;
    this.interference = interference;
    socket.setTcpNoDelay(true);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    reply =
        new Reply(new PacketWriter(new BufferedOutputStream(socket.getOutputStream(), 1 << 15)));
  }

  Optional<Session> session() {
    return Optional.ofNullable(session);
  }

  void serve() throws IOException {
    try {
      while (!socket.isClosed()) {
        answerNext();
      }
    } finally {
      session().ifPresent(Session::rollBack);
    }
  }

  void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void answerNext() throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    byte[] header = new byte[PacketWriter.HEADER];
    do {
      in.readFully(header);
      body.writeBytes(in.readNBytes(ByteBuffer.wrap(header).getChar(2) - header.length));
    } while ((header[1] & 1) == 0);
    ByteBuffer message = ByteBuffer.wrap(body.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
    try {
      switch (header[0]) {
        case PRELOGIN -> reply.prelogin();
        case LOGIN -> logIn(message);
        case BATCH -> run(Request.batch(message));
        case CALL -> run(Request.call(message));
        case ATTENTION -> reply.attention();
        default -> throw SqlError.unknown("messages of type " + header[0]);
      }
    } catch (SqlError error) {
      session().ifPresent(open -> open.failed(error));
      reply.fail(error);
    }
  }

  private void logIn(ByteBuffer message) {
    byte[] password = loginField(message, 44);
    for (int i = 0; i < password.length; i++) {
      int swapped = Byte.toUnsignedInt(password[i]) ^ 0xA5;
      password[i] = (byte) ((swapped << 4) | (swapped >> 4));
    }
    session =
        instance.logIn(
            new String(loginField(message, 40), UTF_16LE),
            new String(password, UTF_16LE),
            new String(loginField(message, 68), UTF_16LE));
    reply.loggedIn();
  }

  private static byte[] loginField(ByteBuffer message, int pointer) {
    byte[] field = new byte[2 * message.getChar(pointer + 2)];
    message.get(message.getChar(pointer), field);
    return field;
  }

  private void run(Request request) {
    Session open = session().orElseThrow(() -> SqlError.unknown("a request before the login"));
    Interference meddler =
        open.login().equals(Security.OWNER)
            ? Interference.NONE
            : interference.apply(open.database());
    meddler.at(request.sql(), 0);
    open.run(request.sql(), request.parameters(), request.call(), r -> send(r, request, meddler));
    if (open.inTransaction() != announcedTransaction) {
      announcedTransaction = open.inTransaction();
      reply.transaction(announcedTransaction);
    }
    reply.end(request.call());
  }

  private void send(Result result, Request request, Interference meddler) {
    if (result.columns().isEmpty()) {
      result.count().ifPresent(count -> reply.affected(request.call(), count));
      return;
    }
    reply.columns(result.columns());
    long sent = 0;
    for (Iterator<List<Object>> rows = result.rows().iterator(); rows.hasNext(); ) {
      reply.row(result.columns(), rows.next());
      meddler.at(request.sql(), ++sent);
      if (sent % ROWS_BETWEEN_CANCEL_CHECKS == 0 && isCancelled()) {
        break;
      }
    }
    reply.selected(request.call(), sent);
  }

  /** The only message that a client sends during a reply is ATTENTION. */
  private boolean isCancelled() {
    try {
      return in.available() > 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
