package io.tailrace.postgres.description;

import org.jspecify.annotations.Nullable;

/** A schema. */
public record SchemaDetails(String name, @Nullable String comment) implements Details {}
