package io.tailrace.core.source.keyset;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Snapshot;
import java.util.List;

/**
 * A snapshot that holds nothing on the server, as all its tables are read by {@link KeysetChunk}.
 */
public record KeysetSnapshot(Position position, List<Description> descriptions)
    implements Snapshot {}
