package io.tailrace.cli.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.local.Broker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;

/** What a mirror's state folder still holds of its log. */
public final class StoredLog {
  private StoredLog() {}

  /** Gives each record's value, which is JSON. Changes nothing in the folder. */
  public static void forEachValue(Path folder, Consumer<String> action) throws IOException {
    MirrorFile mirror = MirrorFile.read(folder);
    if (!mirror.isSaved()) {
      throw new CommandException(
          folder + " is not a mirror's state folder. Give --state the one that the mirror has.");
    }
    Segments.forEachRecord(
        Broker.partitionFolder(folder, mirror.topic()),
        record -> action.accept(record.hasValue() ? UTF_8.decode(record.value()).toString() : ""));
  }
}
