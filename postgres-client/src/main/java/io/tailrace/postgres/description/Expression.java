package io.tailrace.postgres.description;

import java.util.List;

/**
 * SQL text as the source's server wrote it, with every name outside pg_catalog qualified.
 *
 * @param digest changes with the meaning, but not when something that the text names is renamed
 * @param allowed it runs no code that a source role could have written or chosen freely
 * @param uses the ids of what the text names
 */
public record Expression(String sql, String digest, boolean allowed, List<String> uses) {}
