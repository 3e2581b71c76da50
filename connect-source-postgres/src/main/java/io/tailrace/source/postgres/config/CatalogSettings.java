package io.tailrace.source.postgres.config;

import io.tailrace.core.selection.Selection;

/**
 * What one connector wants of its source's catalog.
 *
 * @param managed the publication is the connector's own, to create and keep; else it is an
 *     administrator's, and is only read
 * @param breaksTables a table that cannot be mirrored is broken; else no sink could be told, and it
 *     stops the task
 */
public record CatalogSettings(
    Selection selection,
    Keyless keyless,
    String slot,
    String publication,
    boolean managed,
    boolean breaksTables) {

  public static final String KEYLESS_KEY = "keyless.tables";
  public static final String PUBLICATION_KEY = "publication.name";

  /** What becomes of a table whose rows the stream could not identify. */
  public enum Keyless {
    IDENTITY_FULL,
    SKIP,
    FAIL
  }
}
