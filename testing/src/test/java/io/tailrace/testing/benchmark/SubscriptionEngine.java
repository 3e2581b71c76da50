package io.tailrace.testing.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;

/** PostgreSQL's own logical replication, with its defaults. */
final class SubscriptionEngine implements Engine {
  private final TestDatabase source;
  private final TestDatabase target;
  private final int targetSidePort;
  private final String name;

  /** The target reaches the source at {@code targetSidePort}. */
  SubscriptionEngine(Script script, TestDatabase source, TestDatabase target, int targetSidePort) {
    this.source = source;
    this.target = target;
    this.targetSidePort = targetSidePort;
    this.name = "subscription_" + source.name();
    target.execute(script.schema());
    source.execute("CREATE PUBLICATION everything FOR ALL TABLES");
  }

  @Override
  public void start() {
    target.execute(
        "CREATE SUBSCRIPTION %s CONNECTION '%s' PUBLICATION everything"
            .formatted(name, new TestDatabase(targetSidePort, source.name()).uri()));
  }

  @Override
  public void halt() {
    Pipeline.patiently()
        .until(
            () ->
                target.query("SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'").isEmpty());
    target.execute("ALTER SUBSCRIPTION " + name + " DISABLE");
    String active = "SELECT FROM pg_replication_slots WHERE slot_name = ? AND active";
    Pipeline.patiently().until(() -> source.query(active, name).isEmpty());
  }

  @Override
  public void resume() {
    target.execute("ALTER SUBSCRIPTION " + name + " ENABLE");
  }

  @Override
  public void requireHealthy() {
    String errors =
        "SELECT * FROM pg_stat_subscription_stats WHERE subname = ? AND apply_error_count > 0";
    assertThat(target.query(errors, name)).as("errors; see target/logs/postgres.log").isEmpty();
  }

  @Override
  public void close() {
    target.execute("DROP SUBSCRIPTION IF EXISTS " + name);
  }
}
