package io.tailrace.testing.mssql.standin;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A batch, or a call of {@code sp_executesql} with its parameters. */
record Request(String sql, Map<String, Formula> parameters, boolean call) {
  private static final int EXECUTE_SQL = 10;

  static Request batch(ByteBuffer message) {
    message.position(message.getInt(0));
    return new Request(UTF_16LE.decode(message).toString(), Map.of(), false);
  }

  static Request call(ByteBuffer message) {
    message.position(message.getInt(0));
    if (message.getShort() != -1 || message.getShort() != EXECUTE_SQL) {
      throw SqlError.unknown("any procedure but sp_executesql: run a PreparedStatement once");
    }
    skip(message, 2);
    List<Formula> values = new ArrayList<>();
    while (message.hasRemaining()) {
      skip(message, 2 * Byte.toUnsignedInt(message.get()) + 1);
      values.add(parameter(message));
    }
    // The statement and the declarations come before the values.
    Map<String, Formula> parameters = new HashMap<>();
    for (int i = 2; i < values.size(); i++) {
      parameters.put("@P" + (i - 2), values.get(i));
    }
    return new Request((String) values.get(0).value(), parameters, true);
  }

  private static Formula parameter(ByteBuffer in) {
    int type = Byte.toUnsignedInt(in.get());
    return switch (type) {
      case 0x26 -> {
        int size = in.get();
        Object value =
            in.get() == 0 ? Null.NULL : (Object) (size == 8 ? in.getLong() : in.getInt());
        yield Formula.constant(size == 8 ? SqlType.BIGINT : SqlType.INT, value);
      }
      case 0x6D -> {
        skip(in, 1);
        yield Formula.constant(SqlType.of(Kind.FLOAT), in.get() == 0 ? Null.NULL : in.getDouble());
      }
      case 0xE7 -> Formula.constant(SqlType.VARBINARY, variable(in, 5)).as(SqlType.NVARCHAR);
      case 0xA5 -> Formula.constant(SqlType.VARBINARY, variable(in, 0));
      default -> throw SqlError.unknown("parameters of TDS type " + Integer.toHexString(type));
    };
  }

  private static Object variable(ByteBuffer in, int collationBytes) {
    boolean chunked = in.getShort() == -1;
    skip(in, collationBytes);
    long length = chunked ? in.getLong() : in.getShort();
    if (length == -1) {
      return Null.NULL;
    } else if (!chunked) {
      return take(in, (int) length);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int chunk = in.getInt(); chunk > 0; chunk = in.getInt()) {
      bytes.writeBytes(take(in, chunk));
    }
    return bytes.toByteArray();
  }

  private static byte[] take(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private static void skip(ByteBuffer in, int bytes) {
    in.position(in.position() + bytes);
  }
}
