package io.tailrace.cli.mirror;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import io.tailrace.cli.control.CommandException;
import java.io.IOException;
import java.io.Reader;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Properties;
import java.util.UUID;

/** The folder in which one mirror keeps its Kafka data and logs, locked while it is open. */
final class StateFolder implements AutoCloseable {
  private static final String FORMAT = "1";

  private final Path path;
  private final Path file;
  private final FileChannel lock;
  private final Properties state = new Properties();

  private StateFolder(Path path, FileChannel lock) {
    this.path = path;
    this.file = path.resolve("mirror.properties");
    this.lock = lock;
  }

  /** Opens or creates the folder, and refuses one that belongs to other databases. */
  static StateFolder open(Path path, String source, String target) throws IOException {
    if (Files.exists(path) && !Files.isDirectory(path)) {
      throw new CommandException(path + " is not a folder. Give --state another path.");
    }
    // The log holds the database's rows.
    Files.createDirectories(
        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    StateFolder folder =
        new StateFolder(path, FileChannel.open(path.resolve("mirror.lock"), CREATE, WRITE));
    try {
      folder.claim(source, target);
      return folder;
    } catch (IOException | RuntimeException e) {
      folder.close();
      throw e;
    }
  }

  private void claim(String source, String target) throws IOException {
    if (lock.tryLock() == null) {
      throw new CommandException(
          "Another mirror is using " + path + ". Stop it, or give --state another folder.");
    }
    if (!Files.exists(file)) {
      state.setProperty("format", FORMAT);
      // It names the slot too, which must differ from that of any other mirror of the server.
      state.setProperty("topic", "mirror_" + UUID.randomUUID().toString().substring(0, 8));
      state.setProperty("source", source);
      state.setProperty("target", target);
      return;
    }
    try (Reader reader = Files.newBufferedReader(file)) {
      state.load(reader);
    }
    if (!FORMAT.equals(state.getProperty("format")) || topic().isEmpty()) {
      throw new CommandException(
          file + " is damaged or from a newer release. Use that release, or another folder.");
    }
    requireSame("source", source);
    requireSame("target", target);
  }

  private void requireSame(String side, String location) {
    String known = state.getProperty(side, "").strip();
    if (!known.equalsIgnoreCase(location)) {
      throw new CommandException(
          ("%s belongs to a mirror whose %s is %s, not %s. Give --state another folder or, if"
                  + " the database has only moved, change its address in %s.")
              .formatted(path, side, known, location, file));
    }
  }

  String topic() {
    return state.getProperty("topic", "").strip();
  }

  /** Ties the folder to its databases. Until then, a mistyped URL can simply be corrected. */
  void save() throws IOException {
    Path draft = path.resolve("mirror.properties.new");
    try (var writer = Files.newBufferedWriter(draft, CREATE, TRUNCATE_EXISTING, WRITE, SYNC)) {
      state.store(writer, "tailrace mirror");
    }
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
