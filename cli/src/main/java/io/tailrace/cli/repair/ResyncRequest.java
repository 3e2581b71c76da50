package io.tailrace.cli.repair;

import static java.util.stream.Collectors.joining;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.config.TableNames;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.core.log.OutputMark;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.selection.NamePattern;
import io.tailrace.core.source.api.SourceConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A request for new snapshots, which stands in a source's configuration.
 *
 * @param tables as in {@code resync.tables}; empty for all
 */
record ResyncRequest(ConnectClient connect, DeployedConnector source, String id, String tables) {

  /**
   * A stored offset of the source that has taken the request on.
   *
   * @param mark how far a sink must get to have all that precedes the offset
   */
  record Receipt(SourceOffset offset, Optional<OutputMark> mark) {
    boolean hasPendingSnapshots() {
      return offset.copying();
    }

    String unmatched() {
      return offset.notes().getOrDefault(SourceOffset.RESYNC_UNMATCHED, "");
    }
  }

  /** The configuration holds one request, so a new one includes any that is not yet taken on. */
  static ResyncRequest submit(
      ConnectClient connect, DeployedConnector source, List<NamePattern> wanted) {
    ResyncRequest earlier =
        new ResyncRequest(
            connect,
            source,
            source.setting(SourceConfig.RESYNC_ID),
            source.setting(SourceConfig.RESYNC_TABLES));
    List<NamePattern> all =
        wanted.isEmpty() || earlier.id.isEmpty() || earlier.receipt().isPresent()
            ? wanted
            : earlier.and(wanted);
    ResyncRequest request =
        new ResyncRequest(
            connect,
            source,
            UUID.randomUUID().toString(),
            all.stream().map(NamePattern::text).distinct().collect(joining(", ")));
    Map<String, String> settings = new HashMap<>(source.settings());
    settings.putAll(
        Map.of(SourceConfig.RESYNC_ID, request.id, SourceConfig.RESYNC_TABLES, request.tables));
    connect.put(source.name(), settings);
    return request;
  }

  private List<NamePattern> and(List<NamePattern> more) {
    return tables.isEmpty()
        ? List.of()
        : Stream.concat(TableNames.parse(List.of(tables)).stream(), more.stream()).toList();
  }

  Optional<Receipt> receipt() {
    return source
        .flatOffset(connect)
        .map(flat -> new Receipt(SourceOffset.fromMap(flat), OutputMark.of(flat)))
        .filter(receipt -> id.equals(receipt.offset().notes().get(SourceOffset.RESYNC)));
  }
}
