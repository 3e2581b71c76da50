package io.tailrace.testing.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Collects the figures of all runs, and lays their medians out as Markdown tables. */
final class Report {
  static final String RATE = "changes/s";

  private static final List<Contender> BASELINES =
      List.of(Contender.SUBSCRIPTION, Contender.DEBEZIUM);

  /** By workload, contender and measure. The first measure is the one that is compared. */
  private final Map<String, Map<Contender, Map<String, List<Double>>>> figures =
      new LinkedHashMap<>();

  void add(String workload, Contender contender, String measure, double value) {
    Map<String, List<Double>> measures =
        figures
            .computeIfAbsent(workload, key -> new LinkedHashMap<>())
            .computeIfAbsent(contender, key -> new LinkedHashMap<>());
    measures.computeIfAbsent(measure, key -> new ArrayList<>()).add(value);
    if (measures.keySet().iterator().next().equals(measure)) {
      System.err.printf("  %s, %s: %s %s%n", contender, workload, number(value), measure);
    }
  }

  String tables() {
    return figures.entrySet().stream()
        .map(workload -> "\n" + table(workload.getKey(), workload.getValue()))
        .collect(Collectors.joining());
  }

  private static String table(String workload, Map<Contender, Map<String, List<Double>>> rows) {
    List<String> measures =
        rows.values().stream().map(Map::keySet).flatMap(Set::stream).distinct().toList();
    String main = measures.get(0);
    List<String> others = measures.subList(1, measures.size());
    List<Contender> baselines = BASELINES.stream().filter(rows::containsKey).toList();

    List<List<String>> lines = new ArrayList<>();
    lines.add(
        cells(
            Stream.of(workload, main, "spread"),
            baselines.stream().map(baseline -> "x " + baseline),
            others.stream()));
    rows.forEach(
        (contender, row) -> {
          List<Double> values = row.get(main);
          String spread =
              number(Collections.min(values)) + " to " + number(Collections.max(values));
          lines.add(
              cells(
                  Stream.of(contender.toString(), number(median(values)), spread),
                  baselines.stream()
                      .map(b -> number(median(values) / median(rows.get(b).get(main)))),
                  others.stream().map(m -> row.containsKey(m) ? number(median(row.get(m))) : "")));
        });
    return aligned(lines);
  }

  private static List<String> cells(Stream<String> a, Stream<String> b, Stream<String> c) {
    return Stream.concat(a, Stream.concat(b, c)).toList();
  }

  private static String aligned(List<List<String>> lines) {
    List<StringBuilder> text =
        Stream.generate(() -> new StringBuilder("|")).limit(lines.size() + 1L).toList();
    for (int i = 0; i < lines.get(0).size(); i++) {
      int column = i;
      int width = lines.stream().mapToInt(line -> line.get(column).length()).max().orElseThrow();
      text.get(1).append("-".repeat(width + 2)).append('|');
      for (int row = 0; row < lines.size(); row++) {
        String cell = lines.get(row).get(column);
        text.get(row == 0 ? 0 : row + 1)
            .append(" ".repeat(width - cell.length() + 1))
            .append(cell)
            .append(" |");
      }
    }
    return String.join("\n", text) + "\n";
  }

  private static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  private static String number(double value) {
    if (!Double.isFinite(value)) {
      return "";
    }
    return String.format(
        Locale.ROOT, value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
  }
}
