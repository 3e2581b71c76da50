package io.tailrace.sink.postgres.debezium.decode;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Decodes geometric values, most of which Debezium sends as well-known binary (WKB). */
final class GeometryDecoder {
  private static final int POLYGON = 3;
  private static final int POINT_BYTES = 2 * Double.BYTES;

  /** The byte order, the kind of shape, and a count. */
  private static final int HEADER_BYTES = 1 + 2 * Integer.BYTES;

  private GeometryDecoder() {}

  static String point(Object value) {
    return "(" + FieldAccess.require(value, "x") + ',' + FieldAccess.require(value, "y") + ')';
  }

  static String circle(Object value) {
    String center = point(FieldAccess.require(value, "center"));
    return "<%s,%s>".formatted(center, FieldAccess.require(value, "radius"));
  }

  static String line(Object value) {
    return "{%s,%s,%s}"
        .formatted(
            FieldAccess.require(value, "a"),
            FieldAccess.require(value, "b"),
            FieldAccess.require(value, "c"));
  }

  /** A box, segment, path or polygon in its own spelling, and all else in that of PostGIS. */
  static String binary(Object value, byte[] wkb, String columnType) {
    Object extensions = FieldAccess.get(value, "extensions");
    Object type = FieldAccess.get(extensions, "type");
    boolean postgis = columnType.endsWith(".geometry") || columnType.endsWith(".geography");
    if (type == null || postgis) {
      Object system = FieldAccess.get(value, "srid");
      return (system == null ? "" : "SRID=" + system + ';') + HexFormat.of().formatHex(wkb);
    }
    List<String> points = points(wkb);
    String open = '[' + String.join(",", points) + ']';
    return switch (type.toString()) {
      case "box" -> points.get(0) + ',' + points.get(points.size() / 2);
      case "lseg" -> open;
      case "path" -> "true".equals(FieldAccess.get(extensions, "closed")) ? closed(points) : open;
      // A ring ends with its first point, and a polygon does not.
      case "polygon" -> closed(points.subList(0, Math.max(1, points.size() - 1)));
      default -> throw StructDecoder.unknown("geometry of the kind " + type);
    };
  }

  private static String closed(List<String> points) {
    return '(' + String.join(",", points) + ')';
  }

  /** Those of a line string, or of a polygon's only ring. */
  private static List<String> points(byte[] wkb) {
    List<String> points = new ArrayList<>();
    if (wkb.length > HEADER_BYTES) {
      ByteBuffer bytes = ByteBuffer.wrap(wkb);
      bytes.order(wkb[0] == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
      int first = HEADER_BYTES + (bytes.getInt(1) == POLYGON ? Integer.BYTES : 0);
      for (int at = first; at + POINT_BYTES <= wkb.length; at += POINT_BYTES) {
        points.add("(" + bytes.getDouble(at) + ',' + bytes.getDouble(at + Double.BYTES) + ')');
      }
    }
    if (points.isEmpty()) {
      throw StructDecoder.unknown("geometry without points");
    }
    return points;
  }
}
