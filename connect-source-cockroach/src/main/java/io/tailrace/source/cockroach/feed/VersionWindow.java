package io.tailrace.source.cockroach.feed;

import io.tailrace.core.model.Position;
import io.tailrace.core.spool.Spool;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import java.sql.SQLException;

/**
 * The versions that have arrived and are not handed over yet. A feed repeats versions in any order
 * and sends some early, so only a resolved timestamp tells which version of a row ends a window.
 */
public final class VersionWindow implements AutoCloseable {
  /** Takes a row's version, and may query the database for it. */
  public interface Reader {
    void accept(Version version) throws SQLException;
  }

  /** About how many bytes of versions are handled without the spool. */
  private static final long MEMORY = 16 << 20;

  private final Spool spool;
  private final long memory;
  private VersionBuffer waiting;
  private Position start;

  public VersionWindow(Position start, Spool spool) {
    this(start, spool, MEMORY);
  }

  VersionWindow(Position start, Spool spool, long memory) {
    this.start = start;
    this.spool = spool;
    this.memory = memory;
    waiting = new VersionBuffer(spool, memory);
  }

  public void add(Version version) {
    if (version.updated().isAfter(start)) {
      waiting.add(version);
    }
  }

  /**
   * Hands over each changed row once, as it was at {@code end}, and keeps the later versions.
   *
   * @param end at or before a resolved timestamp
   */
  public void cut(Position end, Reader reader) throws SQLException {
    try (VersionBuffer arrived = waiting;
        LatestVersions latest = new LatestVersions(spool, memory, 0)) {
      waiting = new VersionBuffer(spool, memory);
      start = end;
      arrived.drain(
          version -> {
            if (version.updated().isAfter(end)) {
              waiting.add(version);
            } else {
              latest.add(version);
            }
          });
      latest.drain(reader);
    }
  }

  @Override
  public void close() {
    waiting.close();
  }
}
