package io.tailrace.core.source.keyset;

import io.tailrace.core.model.Position;
import java.util.List;

/**
 * One chunk of a table, as plain values: the rows that follow a key, in the key's order.
 *
 * @param after the values of the last key of the chunk before, as text; empty for the first chunk
 * @param limit the most rows to read
 * @param asOf the rows hold every change up to here; a database with a history reads as of it
 */
public record KeyRange(List<String> after, int limit, Position asOf) {}
