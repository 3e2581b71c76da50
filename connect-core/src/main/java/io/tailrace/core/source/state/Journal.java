package io.tailrace.core.source.state;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.selection.RuleMatches;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Puts a run's entries in order, and follows each whole step with the offset that it leads to. */
public final class Journal {
  private static final Entry COMMIT = new Entry.Commit();

  private final Encoder encoder;
  private final CapturedTables tables;
  private final RuleMatches matches;
  private final InstantSource clock;
  private final String epoch;
  private final String lineage;
  private Map<String, String> notes;

  /** How far the stream has been read, outside any open unit. */
  private Position position;

  private long micros;

  /** The last position that the log has. Heartbeats are spaced, so it may lie behind. */
  private Position written;

  private Instant lastWritten;
  private Entry.@Nullable Begin unit;

  /** A unit enters the log with its first entry, so that one with none costs nothing. */
  private boolean unitWritten;

  public Journal(
      Encoder encoder,
      CapturedTables tables,
      RuleMatches matches,
      InstantSource clock,
      Entry.Start start,
      Map<String, String> notes) {
    this.encoder = encoder;
    this.tables = tables;
    this.matches = matches;
    this.clock = clock;
    this.epoch = start.epoch();
    this.lineage = start.lineage();
    this.notes = Map.copyOf(notes);
    this.position = start.resume();
    this.written = start.resume();
    this.lastWritten = clock.instant();
    checkpoint();
    write(start);
  }

  public Position position() {
    return position;
  }

  public long micros() {
    return micros;
  }

  public Entry.@Nullable Begin unit() {
    return unit;
  }

  /** It carries the matches as they are now, so that none lies beyond a match that it lacks. */
  public SourceOffset offset() {
    put(SourceOffset.MATCHES, matches.text());
    if (!tables.brokenIds().isEmpty() || notes.containsKey(SourceOffset.BROKEN)) {
      put(SourceOffset.BROKEN, tables.brokenIds());
    }
    return new SourceOffset(epoch, lineage, written, tables.retain(), tables.fingerprints(), notes);
  }

  public void begin(Position end, Instant time, long transaction) {
    if (unit != null || !end.isAfter(position)) {
      throw new IllegalStateException(
          "A unit ending at " + end + " is out of order at " + position);
    }
    unit = new Entry.Begin(end, microsOf(time), transaction);
  }

  /**
   * Outside a unit the entry is a whole step, so {@link CapturedTables} must already reflect it.
   */
  public void write(Entry entry) {
    if (unit != null && !unitWritten) {
      unitWritten = true;
      encoder.write(unit);
    }
    encoder.write(entry);
    if (unit == null) {
      checkpoint();
    }
  }

  /** An entry of a table that owes a copy. */
  public void supersede(Entry entry) {
    encoder.duringSnapshot(entry, unit == null ? position : unit.position()).ifPresent(this::write);
  }

  /** Returns whether the unit had anything for the log. */
  public boolean commit() {
    Entry.Begin ended = requireNonNull(unit, "no unit is open");
    position = ended.position();
    micros = ended.micros();
    unit = null;
    if (!unitWritten) {
      return false;
    }
    unitWritten = false;
    endUnit();
    return true;
  }

  public void abort() {
    unit = null;
    unitWritten = false;
    encoder.abort();
  }

  public void advance(Position to) {
    if (unit == null && to.isAfter(position)) {
      position = to;
      micros = microsOf(clock.instant());
    }
  }

  /** Brings the log up to the stream's position, if it has been silent for this long. */
  public void heartbeat(Duration silence) {
    if (position.isAfter(written)
        && (silence.isZero() || !clock.instant().isBefore(lastWritten.plus(silence)))) {
      encoder.write(new Entry.Begin(position, micros, 0));
      endUnit();
    }
  }

  public void note(String key, String value) {
    if (put(key, value) && unit == null) {
      heartbeat(Duration.ZERO);
      checkpoint();
    }
  }

  /** Returns whether the note is news. */
  private boolean put(String key, String value) {
    if (value.equals(notes.get(key))) {
      return false;
    }
    Map<String, String> changed = new HashMap<>(notes);
    changed.put(key, value);
    notes = Map.copyOf(changed);
    return true;
  }

  public void flush() {
    if (unit == null) {
      note(SourceOffset.MATCHES, matches.text());
    }
    encoder.flush();
  }

  private void endUnit() {
    written = position;
    lastWritten = clock.instant();
    write(COMMIT);
  }

  private void checkpoint() {
    encoder.checkpoint(offset());
  }

  private static long microsOf(Instant time) {
    return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
  }
}
