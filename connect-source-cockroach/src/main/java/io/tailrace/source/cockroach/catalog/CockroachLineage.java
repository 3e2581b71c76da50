package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.source.api.PositionLostException;

/**
 * Which database's history a position belongs to. A restore gives a database a new id, but the ids
 * of different clusters are often the same.
 *
 * @param cluster the cluster's id, or {@link #HIDDEN}
 */
public record CockroachLineage(String cluster, String database) {
  static final String HIDDEN = "cockroach";

  public static CockroachLineage parse(String text) {
    int slash = text.indexOf('/');
    return new CockroachLineage(text.substring(0, Math.max(slash, 0)), text.substring(slash + 1));
  }

  public boolean namesCluster() {
    return !cluster.equals(HIDDEN);
  }

  /** Compares as much as both tell: an id that is hidden does not make it another cluster. */
  public void requireSameAs(CockroachLineage stored) {
    boolean otherCluster =
        namesCluster() && stored.namesCluster() && !cluster.equals(stored.cluster);
    if (otherCluster || !database.equals(stored.database)) {
      throw new PositionLostException(
          "the offset belongs to another cluster or database (%s, not %s)".formatted(stored, this));
    }
  }

  /** History is gone. Only the cluster's id shows that the database has gone on from the offset. */
  public PositionLostException historyLost(String cause) {
    return namesCluster()
        ? PositionLostException.expired(cause)
        : new PositionLostException(
            cause + "; the server hides its id, and may be another cluster");
  }

  @Override
  public String toString() {
    return cluster + '/' + database;
  }
}
