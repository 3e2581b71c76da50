package io.tailrace.cli.config;

import io.tailrace.core.config.CheckableConnector;
import io.tailrace.core.config.Findings;
import io.tailrace.sink.postgres.PostgresSinkConnector;
import io.tailrace.source.cockroach.CockroachSourceConnector;
import io.tailrace.source.mssql.ChangeTrackingSourceConnector;
import io.tailrace.source.postgres.PostgresSourceConnector;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** Tailrace's connectors, by any of the names that Connect takes for them. */
public enum ConnectorKind {
  POSTGRES(PostgresSourceConnector.class),
  SQL_SERVER(ChangeTrackingSourceConnector.class),
  COCKROACH(CockroachSourceConnector.class),
  SINK(PostgresSinkConnector.class);

  public static final String CLASS = "connector.class";

  private final Class<? extends CheckableConnector> type;

  ConnectorKind(Class<? extends CheckableConnector> type) {
    this.type = type;
  }

  /** Empty for the configuration of somebody else's connector. */
  public static Optional<ConnectorKind> of(Map<String, String> settings) {
    String name = Objects.toString(settings.get(CLASS), "").strip();
    return Stream.of(values())
        .filter(
            each ->
                name.equals(each.className())
                    || List.of(name, name + "Connector").contains(each.type.getSimpleName()))
        .findAny();
  }

  public String className() {
    return type.getName();
  }

  public Findings check(Map<String, String> settings) {
    return Utils.newInstance(type).check(settings);
  }
}
