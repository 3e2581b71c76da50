package io.tailrace.core.source.api;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where an opened source stands.
 *
 * @param lineage names the database's line of history
 * @param ancestors the lineages that this one grew from, each with the last position they share
 * @param epoch names the source's hold on that history, if the database remembers one
 * @param position the stream follows this position: the offset's, unless the database is ahead
 * @param laterOffset replaces the offset that was given, which the database has left behind
 * @param catalog the selected tables as they are now, and what they use
 */
public record Origin(
    String lineage,
    Map<String, Position> ancestors,
    @Nullable String epoch,
    Position position,
    @Nullable SourceOffset laterOffset,
    List<Description> catalog) {

  public List<Table> tables() {
    return catalog.stream().filter(Table.class::isInstance).map(Table.class::cast).toList();
  }
}
