package io.tailrace.core.debezium;

import java.util.HexFormat;

/**
 * What shapes the records of one connector.
 *
 * @param connector Debezium's name for the kind of database
 * @param tombstones a record without a value follows each delete
 * @param truncateBeforeCopy a truncate precedes the rows of each snapshot
 */
public record DebeziumOptions(
    String topicPrefix,
    String connector,
    String database,
    boolean tombstones,
    boolean truncateBeforeCopy) {
  private static final int LONGEST_TOPIC = 249;

  String tableTopic(String schema, String table) {
    return legal(topicPrefix + '.' + schema + '.' + table);
  }

  String heartbeatTopic() {
    return legal("__debezium-heartbeat." + topicPrefix);
  }

  /** A name that Kafka refuses gets a suffix, so that no two tables come to share a topic. */
  private static String legal(String name) {
    String allowed = name.replaceAll("[^\\w.-]", "_");
    if (allowed.equals(name) && name.length() <= LONGEST_TOPIC) {
      return name;
    }
    String suffix = "-" + HexFormat.of().toHexDigits(name.hashCode());
    return allowed.substring(0, Math.min(allowed.length(), LONGEST_TOPIC - suffix.length()))
        + suffix;
  }
}
