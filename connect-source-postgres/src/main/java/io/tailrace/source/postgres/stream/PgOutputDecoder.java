package io.tailrace.source.postgres.stream;

import io.tailrace.source.postgres.catalog.StreamRelation;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.errors.ConnectException;

/** Decodes pgoutput's messages. No count or length in one is trusted beyond the bytes there are. */
final class PgOutputDecoder {
  private static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");
  private static final PgOutputMessage COMMIT = new PgOutputMessage.Commit();

  private PgOutputDecoder() {}

  static PgOutputMessage decode(ByteBuffer in, ServerEncoding encoding) {
    try {
      return message(in, encoding);
    } catch (BufferUnderflowException e) {
      throw malformed("it ends too soon");
    }
  }

  static ConnectException malformed(String cause) {
    return new ConnectException(
        "A message of the replication stream cannot be read: "
            + cause
            + ". Check that nothing between the worker and the source alters the connection, and"
            + " restart the task.");
  }

  private static PgOutputMessage message(ByteBuffer in, ServerEncoding encoding) {
    byte type = in.get();
    return switch (type) {
      case 'B' ->
          new PgOutputMessage.Begin(
              in.getLong(), EPOCH.plus(in.getLong(), ChronoUnit.MICROS), unsigned(in));
      case 'C' -> COMMIT;
      case 'R' -> new PgOutputMessage.Described(relation(in, encoding));
      case 'I' -> new PgOutputMessage.Insert(unsigned(in), tuple(in, "N"));
      case 'U' -> update(in);
      case 'D' -> new PgOutputMessage.Delete(unsigned(in), tuple(in, "KO"));
      case 'T' -> truncate(in);
      case 'M' -> logical(in, encoding);
      case 'O', 'Y' -> new PgOutputMessage.Unused();
      default -> throw malformed("it has the unknown type " + type);
    };
  }

  private static PgOutputMessage update(ByteBuffer in) {
    long relation = unsigned(in);
    Tuple first = tuple(in, "KON");
    return first.kind() == 'N'
        ? new PgOutputMessage.Update(relation, null, first)
        : new PgOutputMessage.Update(relation, first, tuple(in, "N"));
  }

  private static PgOutputMessage logical(ByteBuffer in, ServerEncoding encoding) {
    boolean transactional = (in.get() & 1) != 0;
    in.getLong(); // Its own position.
    String prefix = string(in, encoding);
    if (unsigned(in) != in.remaining()) {
      throw malformed("its content does not have the stated length");
    }
    return transactional
        ? new PgOutputMessage.Logical(prefix, in.slice())
        : new PgOutputMessage.Unused();
  }

  private static PgOutputMessage truncate(ByteBuffer in) {
    long count = unsigned(in);
    in.get(); // CASCADE has named its tables, and sequences are followed by themselves.
    List<Long> relations = new ArrayList<>();
    while (relations.size() < count) {
      relations.add(unsigned(in));
    }
    return new PgOutputMessage.Truncate(relations);
  }

  private static StreamRelation relation(ByteBuffer in, ServerEncoding encoding) {
    long oid = unsigned(in);
    String schema = string(in, encoding);
    String name = string(in, encoding);
    char identity = (char) in.get();
    List<StreamRelation.Column> columns = new ArrayList<>();
    for (int left = in.getChar(); left > 0; left--) {
      boolean key = (in.get() & 1) != 0;
      columns.add(new StreamRelation.Column(string(in, encoding), unsigned(in), in.getInt(), key));
    }
    return new StreamRelation(oid, schema, name, identity, List.copyOf(columns));
  }

  private static Tuple tuple(ByteBuffer in, String kinds) {
    byte kind = in.get();
    if (kinds.indexOf(kind) < 0) {
      throw malformed("it has a row of the unexpected kind " + kind);
    }
    return Tuple.read((char) kind, in);
  }

  private static long unsigned(ByteBuffer in) {
    return Integer.toUnsignedLong(in.getInt());
  }

  private static String string(ByteBuffer in, ServerEncoding encoding) {
    int start = in.position();
    int length = 0;
    while (in.get() != 0) {
      length++;
    }
    return encoding.decode(in.array(), in.arrayOffset() + start, length);
  }
}
