package io.tailrace.core.source.api;

import io.tailrace.core.spool.Spool;

/** What the life cycle gives a source to work with. */
public record SourceContext(SourceConfig config, Spool spool, SourceMetrics metrics) {}
