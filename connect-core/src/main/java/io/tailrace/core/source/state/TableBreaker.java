package io.tailrace.core.source.state;

import io.tailrace.core.log.Entry;
import io.tailrace.core.source.api.SourceConfig;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a table out of a run and tells the sink. Only a log has one; otherwise the task stops. */
public record TableBreaker(
    CapturedTables tables, Journal journal, SourceConfig.OutputFormat format) {
  private static final Logger LOG = LoggerFactory.getLogger(TableBreaker.class);

  public void breakTable(String table, Breakage breakage) {
    if (format != SourceConfig.OutputFormat.LOG) {
      throw new ConnectException(breakage.cause());
    }
    if (!breakage.equals(tables.breakage(table))) {
      LOG.error(
          "The table {} is broken, and the others go on. {}", breakage.name(), breakage.cause());
      tables.markBroken(table, breakage);
      journal.write(new Entry.Broken(table, breakage.name(), breakage.cause()));
    }
  }
}
