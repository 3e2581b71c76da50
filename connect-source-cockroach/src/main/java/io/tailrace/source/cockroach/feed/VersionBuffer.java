package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.Position;
import io.tailrace.core.spool.Spool;
import io.tailrace.core.spool.SpoolBuffer;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Versions in order of arrival: the first ones as they are, the rest as text in the spool. */
final class VersionBuffer implements AutoCloseable {
  /** Neither a name nor JSON can hold it. */
  private static final String SEPARATOR = "\0";

  private final List<Version> first = new ArrayList<>();
  private final SpoolBuffer rest;
  private long room;

  VersionBuffer(Spool spool, long memory) {
    rest = spool.newBuffer();
    room = memory;
  }

  void add(Version version) {
    room -= version.weight();
    if (room >= 0) {
      first.add(version);
      return;
    }
    rest.add(
        String.join(
            SEPARATOR,
            version.topic(),
            version.key(),
            Long.toString(version.updated().major()),
            Integer.toString(version.updated().minor()),
            Boolean.toString(version.deleted()),
            new String(version.row(), UTF_8)));
  }

  void drain(Consumer<Version> reader) {
    first.forEach(reader);
    first.clear();
    rest.drain(text -> reader.accept(decode(text.split(SEPARATOR, -1))));
  }

  @Override
  public void close() {
    first.clear();
    rest.close();
  }

  private static Version decode(String[] parts) {
    Position updated = Position.clock(Long.parseLong(parts[2]), Integer.parseInt(parts[3]));
    return new Version(
        parts[0], parts[1], updated, Boolean.parseBoolean(parts[4]), parts[5].getBytes(UTF_8));
  }
}
