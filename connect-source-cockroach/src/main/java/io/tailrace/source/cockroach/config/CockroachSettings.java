package io.tailrace.source.cockroach.config;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.source.cockroach.feed.FeedReader;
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
            "The least time between two resolved timestamps. The target moves from one to the next.")
        .define(
            COPY_PAGE_ROWS,
            ConfigDef.Type.INT,
            5000,
            Range.between(1, 1_000_000),
            Importance.LOW,
            "The rows that a copy reads with one query. A page is held in memory, so lower it for"
                + " tables with large rows.")
        .define(
            FEED_READER,
            ConfigDef.Type.STRING,
            "push",
            ConfigKeys.oneOf(FeedReader.Kind.class),
            Importance.LOW,
            "`push` has the server send rows as they come. `portal` uses plain JDBC, and takes a"
                + " round trip for each row.");
  }

  public ConnectionUrl url() {
    try {
      return ConnectionUrl.parse(ConfigKeys.url(shared))
          .withCredentials(ConfigKeys.user(shared), ConfigKeys.password(shared));
    } catch (IllegalArgumentException e) {
      throw new ConnectException("Invalid " + ConfigKeys.URL + ": " + e.getMessage(), e);
    }
  }

  /** Only a log can tell its reader that a table is broken. */
  public boolean stopsAtBrokenTable() {
    return shared.outputFormat() != SourceConfig.OutputFormat.LOG;
  }

  public FeedReader.Kind reader() {
    return ConfigKeys.choice(shared, FEED_READER, FeedReader.Kind.class);
  }

  public Duration resolvedInterval() {
    return Duration.ofMillis(shared.getInt(RESOLVED_INTERVAL));
  }

  public int pageRows() {
    return shared.getInt(COPY_PAGE_ROWS);
  }
}
