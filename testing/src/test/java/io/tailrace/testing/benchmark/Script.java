package io.tailrace.testing.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file of workloads on one set of tables. The first workload is copied; the others are streamed.
 * Each must end by giving its tables a new highest {@code id}, which is how the end is recognised.
 *
 * @param debezium what Debezium needs run on the source
 * @param distanceMillis the least round trip to the target
 */
record Script(String schema, String debezium, int distanceMillis, List<Workload> workloads) {
  private static final Pattern SECTION =
      Pattern.compile("(?ms)^-- @([\\w-]+) ?(\\d*)$(.*?)(?=^-- @|\\z)");
  private static final Pattern SIZE = Pattern.compile("(\\b0\\.\\.)(\\d+)|\\b\\d{6,}\\b");
  private static final long UNIT = 100_000;

  record Workload(String name, long changes, String sql) {}

  static Script read(String name, double scale) throws IOException {
    try (InputStream in = Script.class.getResourceAsStream("/benchmark/" + name + ".sql")) {
      String schema = "";
      String debezium = "";
      int distanceMillis = 0;
      List<Workload> workloads = new ArrayList<>();
      for (Matcher m = SECTION.matcher(new String(in.readAllBytes(), UTF_8)); m.find(); ) {
        String sql = scaled(m.group(3), scale);
        long changes = m.group(2).isEmpty() ? 0 : Math.round(Long.parseLong(m.group(2)) * scale);
        switch (m.group(1)) {
          case "schema" -> schema = sql;
          case "debezium" -> debezium = sql;
          case "distance" -> distanceMillis = Integer.parseInt(m.group(2));
          default -> workloads.add(new Workload(m.group(1), changes, sql));
        }
      }
      return new Script(schema, debezium, distanceMillis, workloads);
    }
  }

  boolean has(String workload) {
    return workloads.stream().map(Workload::name).anyMatch(workload::equals);
  }

  /** Sizes are loops from 0, and multiples of 100,000 with an offset of up to 1,000. */
  private static String scaled(String sql, double scale) {
    return SIZE.matcher(sql)
        .replaceAll(
            size -> {
              if (size.group(1) != null) {
                return "0.." + (Math.round((Long.parseLong(size.group(2)) + 1) * scale) - 1);
              }
              long number = Long.parseLong(size.group());
              long offset = number % UNIT;
              return "" + (offset > 1000 ? number : Math.round((number - offset) * scale) + offset);
            });
  }
}
