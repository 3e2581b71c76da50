package io.tailrace.core.source.run;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import java.util.ArrayList;
import java.util.List;

/** Keeps the entries that it is given. */
final class RecordingEncoder implements Encoder {
  private final List<Entry> entries = new ArrayList<>();

  <T extends Entry> List<T> written(Class<T> type) {
    return entries.stream().filter(type::isInstance).map(type::cast).toList();
  }

  @Override
  public void write(Entry entry) {
    entries.add(entry);
  }

  @Override
  public void checkpoint(SourceOffset offset) {}

  @Override
  public void abort() {}

  @Override
  public void flush() {}
}
