package io.tailrace.postgres.description;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An extension. Whatever uses one of its members uses the extension.
 *
 * @param schema the schema's id; null for pg_catalog
 */
public record ExtensionDetails(
    @Nullable String schema, String name, String version, List<String> uses) implements Details {}
