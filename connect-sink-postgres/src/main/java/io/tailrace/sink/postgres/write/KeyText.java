package io.tailrace.sink.postgres.write;

import io.tailrace.core.model.Row;
import java.math.BigDecimal;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Spells a row's key so that equal numbers have equal text. CockroachDB may write a row as 1.50 and
 * delete it as 1.5, and changes that are taken for two rows' lose their order.
 */
final class KeyText implements Function<Row, String> {
  private static final Set<String> NUMBERS = Set.of("numeric", "real", "double precision");

  private final int[] key;
  private final int[] numbers;

  KeyText(ColumnBinding binding) {
    key = binding.key().stream().mapToInt(Integer::intValue).toArray();
    numbers =
        IntStream.range(0, key.length)
            .filter(part -> NUMBERS.contains(binding.columns().get(key[part]).type()))
            .toArray();
  }

  @Override
  public String apply(Row row) {
    Row projected = row.project(key);
    if (numbers.length == 0) {
      return projected.text();
    }
    String[] parts = projected.fields();
    for (int part : numbers) {
      parts[part] = shortest(parts[part]);
    }
    return String.join("\t", parts);
  }

  private static String shortest(String number) {
    try {
      return new BigDecimal(number).stripTrailingZeros().toString();
    } catch (NumberFormatException e) {
      return number; // NaN and the infinities have one spelling.
    }
  }
}
