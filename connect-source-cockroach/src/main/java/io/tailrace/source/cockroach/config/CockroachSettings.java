package io.tailrace.source.cockroach.config;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.postgres.ConnectionUrl;
import java.time.Duration;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.connect.errors.ConnectException;

/** The settings that this source adds to the shared ones. */
public record CockroachSettings(SourceConfig shared) {
  static final String FEED_READER = "feed.reader";
  static final String RESOLVED_INTERVAL = "resolved.interval.ms";
  static final String COPY_PAGE_ROWS = "copy.page.rows";

  /** The values of {@code feed.reader}. */
  public enum ReaderKind {
    PUSH,
    PORTAL
  }

  public static ConfigDef definition() {
    return SourceConfig.definition(
            "The CockroachDB database, as `postgresql://user@host:26257/database` or in JDBC form.",
            SourceConfig.OnPositionLost.SNAPSHOT_IF_EXPIRED)
        .define(
            RESOLVED_INTERVAL,
            ConfigDef.Type.INT,
            1000,
            Range.between(100, 60_000),
            Importance.MEDIUM,
            "The least time between two resolved timestamps. The target moves from one to the next,"
                + " and [trails by more](cockroachdb.md#positions).")
        .define(
            COPY_PAGE_ROWS,
            ConfigDef.Type.INT,
            1000,
            Range.between(1, 1_000_000),
            Importance.LOW,
            "The most rows that a snapshot reads with one query. They are held in memory, so lower it"
                + " for a table in which very large rows follow small ones.")
        .define(
            FEED_READER,
            ConfigDef.Type.STRING,
            "push",
            ConfigKeys.oneOf(ReaderKind.class),
            Importance.LOW,
            "`push` has the server send rows as they come. `portal` uses plain JDBC, and takes a"
                + " round trip for each row; try it if a proxy breaks `push`.");
  }

  public ConnectionUrl url() {
    try {
      return ConnectionUrl.parse(ConfigKeys.url(shared))
          .withCredentials(ConfigKeys.user(shared), ConfigKeys.password(shared));
    } catch (IllegalArgumentException e) {
      throw new ConnectException("Invalid " + ConfigKeys.URL + ": " + e.getMessage(), e);
    }
  }

  public ReaderKind reader() {
    return ConfigKeys.choice(shared, FEED_READER, ReaderKind.class);
  }

  public Duration resolvedInterval() {
    return Duration.ofMillis(shared.getInt(RESOLVED_INTERVAL));
  }

  public int queryRows() {
    return shared.getInt(COPY_PAGE_ROWS);
  }
}
