package io.tailrace.testing.cockroach.standin;

import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Parses and checks a sinkless changefeed statement, from its first target on. */
record FeedStatement(Transaction transaction, Tokens sql) {
  static final String JSON_NULL_OPTION = "encode_json_value_null_as_object";

  private static final String ALL_WRITES_OPTION = "ignore_disable_changefeed_replication";
  private static final Set<String> NEWER_FLAGS = Set.of(JSON_NULL_OPTION, ALL_WRITES_OPTION);
  private static final Set<String> FLAGS = Set.of("updated", "diff", "full_table_name");
  private static final Set<String> VALUED =
      Set.of("resolved", "min_checkpoint_frequency", "cursor");

  Result start() {
    List<List<String>> paths =
        sql.separatedBy(
            ",",
            () -> {
              sql.expect("TABLE");
              return sql.path();
            });
    Map<String, String> options = options();
    if (!transaction.cluster.rangefeeds) {
      throw new SqlError(
          SqlError.UNCATEGORIZED, "rangefeeds require the kv.rangefeed.enabled setting");
    }
    BigDecimal cursor = transaction.past(options.getOrDefault("cursor", ""));
    Map<Table, Shape> targets = new HashMap<>();
    for (List<String> path : paths) {
      Database.Found found = target(path, cursor);
      targets.put(found.table(), found.shape());
    }
    FeedMessages messages =
        new FeedMessages(transaction.cluster, transaction.database.name, targets, options.keySet());
    boolean filtered =
        !options.containsKey(ALL_WRITES_OPTION) && !transaction.cluster.has(Quirk.FEWER_OPTIONS);
    Predicate<Event> watched =
        event ->
            targets.containsKey(event.table())
                && !(filtered && transaction.database.hiddenCommits.contains(event.time()));
    return new Result(
        "CHANGEFEED",
        List.of(
            new Result.Field("table", Result.TEXT),
            new Result.Field("key", Result.BYTEA),
            new Result.Field("value", Result.BYTEA)),
        new Feed(transaction.cluster, transaction.database, watched, cursor, messages));
  }

  private Map<String, String> options() {
    Map<String, String> options = new HashMap<>();
    sql.expect("WITH");
    do {
      String name = sql.name();
      if (VALUED.contains(name)) {
        sql.expect("=");
        options.put(name, sql.text());
      } else if (FLAGS.contains(name)
          || (NEWER_FLAGS.contains(name) && !transaction.cluster.has(Quirk.FEWER_OPTIONS))) {
        options.put(name, "");
      } else {
        throw new SqlError("22023", "invalid option \"" + name + "\"");
      }
    } while (sql.accept(","));
    sql.end();
    if (!options.keySet().containsAll(VALUED) || !options.containsKey("updated")) {
      throw sql.refusal();
    }
    return options;
  }

  private Database.Found target(List<String> path, BigDecimal cursor) {
    Database.Found found =
        transaction
            .database
            .find(path, cursor)
            .orElseThrow(
                () ->
                    new SqlError(
                        SqlError.UNCATEGORIZED,
                        "failed to resolve targets in the CHANGEFEED stmt: table \"%s\" does not exist"
                            .formatted(String.join(".", path))));
    transaction.require(found, "SELECT");
    if (transaction.cluster.has(Quirk.NEEDS_CHANGEFEED_GRANT)) {
      transaction.require(found, "CHANGEFEED");
    }
    if (found.shape().families() > 1) {
      throw new SqlError(
          SqlError.UNCATEGORIZED,
          "CHANGEFEED targeting a table (%s) with multiple column families requires WITH split_column_families"
              .formatted(found.shape().name()));
    }
    return found;
  }
}
