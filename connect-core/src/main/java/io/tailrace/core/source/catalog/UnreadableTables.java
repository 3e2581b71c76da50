package io.tailrace.core.source.catalog;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * The tables that are broken for a cause that the catalog does not show, such as a value or a lost
 * privilege. They stay broken for the run, since only a new snapshot could tell that the cause is
 * gone. Safe for any thread.
 */
public final class UnreadableTables {
  private final boolean stopsTask;
  private final Map<String, String> causes = new ConcurrentHashMap<>();

  /**
   * Begins with none.
   *
   * @param stopsTask whether a broken table must stop the task, because no sink would report it
   */
  public UnreadableTables(boolean stopsTask) {
    this.stopsTask = stopsTask;
  }

  /** Throws unless the task may go on without a table that is broken, for any kind of cause. */
  public void permit(String cause) {
    if (stopsTask) {
      throw new ConnectException(cause);
    }
  }

  /** Returns the cause as the operator is to read it. */
  public String add(String id, String causeAndRemedy) {
    permit(causeAndRemedy);
    String cause =
        causeAndRemedy.replaceFirst("\\.$", "") + "; then run `tailrace resync` for the table.";
    causes.put(id, cause);
    return cause;
  }

  /** By table id: a live view, from which a source may remove the tables that are gone. */
  public Map<String, String> causes() {
    return causes;
  }
}
