package io.tailrace.core.log;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an offset stores of a resumable snapshot that is under way.
 *
 * @param chunk the last one that the log has
 * @param cursor the source's own word for what is still to be read; null if nothing is
 * @param columns a digest of the table's columns and key at the offset's position
 * @param lastColumn the highest id among the columns that the snapshot began with
 * @param formerNames the names that it began with, by id, of the columns that have another now
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SnapshotOffset(
    ChunkId chunk,
    @Nullable String cursor,
    String columns,
    int lastColumn,
    Map<Integer, String> formerNames) {}
