package io.tailrace.source.postgres.ddl;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.source.postgres.describe.ObjectName;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Tells which names some rows may hold, in constant space. It goes by the hashes of words, which no
 * quoting in an array or a composite changes, so it may see a name that is not there but misses
 * none.
 */
final class NameFilter {
  private static final int HASHES = 1 << 16;

  /** The hash that every value has. It stands for a name that is unknown, or has no word. */
  static final int ANY = 0;

  private static final Pattern WORD = Pattern.compile("[\\p{L}\\w]+");

  private final BitSet seen = new BitSet();

  static int hashOfName(String name) {
    return WORD.matcher(name)
        .results()
        .map(MatchResult::group)
        .max(Comparator.comparingInt(String::length))
        .map(NameFilter::hash)
        .orElse(ANY);
  }

  private static int hash(String word) {
    return Math.floorMod(word.hashCode(), HASHES);
  }

  /** The positions of the fields that may hold names. Only a user's type has a schema. */
  static int[] fieldsOf(Layout layout) {
    List<Layout.Field> fields = layout.fields();
    return IntStream.range(0, fields.size())
        .filter(
            i -> ObjectName.isNameType(fields.get(i).type()) || fields.get(i).type().contains("."))
        .toArray();
  }

  static void forEach(Row row, int[] fields, IntConsumer hashes) {
    hashes.accept(ANY);
    String[] texts = row.fields();
    for (int field : fields) {
      String value = texts[field].equals(Row.UNSENT) ? null : Row.value(texts[field]);
      if (value != null) {
        WORD.matcher(value).results().forEach(word -> hashes.accept(hash(word.group())));
      }
    }
  }

  synchronized void add(int hash) {
    seen.set(hash);
  }

  synchronized void addAll() {
    seen.set(0, HASHES);
  }

  synchronized boolean hasAnyOf(BitSet hashes) {
    return seen.intersects(hashes);
  }
}
