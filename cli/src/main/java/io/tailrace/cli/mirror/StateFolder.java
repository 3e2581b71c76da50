package io.tailrace.cli.mirror;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Polling;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The private folder in which one mirror keeps its Kafka data and logs, locked while it is open.
 */
final class StateFolder implements AutoCloseable {
  static final String DEFAULT = ".tailrace";

  private static final String LOCK = "mirror.lock";
  private static final String OWN_ENTRIES =
      "{kafka,mirror.lock,mirror.properties,broker.log,worker.log}";
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");
  private static final int STICKY = 1 << 9;

  private final FileChannel lock;
  private final MirrorFile file;

  private StateFolder(FileChannel lock, MirrorFile file) {
    this.lock = lock;
    this.file = file;
  }

  /** Opens or creates the folder, and refuses one that belongs to other databases. */
  static StateFolder open(Path path, String source, String target) throws IOException {
    if (Files.exists(path) && !Files.isDirectory(path)) {
      throw new CommandException(path + " is not a folder. Give --state another path.");
    }
    try {
      Files.createDirectories(path, PosixFilePermissions.asFileAttribute(PRIVATE));
      requireOwn(path);
    } catch (AccessDeniedException e) {
      throw new CommandException(
          "%s is another user's, or cannot be written. Give --state a folder that is yours alone."
              .formatted(path),
          e);
    }
    restrict(path);
    FileChannel lock = FileChannel.open(path.resolve(LOCK), CREATE, WRITE);
    try {
      // Another command's isInUse holds the lock for a moment.
      if (!Polling.until(Deadline.after(Duration.ofSeconds(1)), () -> lock.tryLock() != null)) {
        throw new CommandException(
            "Another mirror is using " + path + ". Stop it, or give --state another folder.");
      }
      restrictOwnEntries(path);
      MirrorFile file = MirrorFile.read(path);
      file.belongTo(source, target);
      if (file.isSaved()) {
        // What was read from the worker's configs must be safe before those are dropped.
        file.save();
      }
      return new StateFolder(lock, file);
    } catch (IOException | RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  /** Whether a mirror in another process has the folder open. */
  static boolean isInUse(Path path) throws IOException {
    try (FileChannel lock = FileChannel.open(path.resolve(LOCK))) {
      return lock.tryLock(0, Long.MAX_VALUE, true) == null;
    }
  }

  /** Its owner can open a folder up again, and others need one such as /tmp as it is. */
  private static void requireOwn(Path path) throws IOException {
    Path probe = Files.createTempFile(path, "mirror", null);
    UserPrincipal user = Files.getOwner(probe);
    Files.delete(probe);
    if (!Files.getOwner(path).equals(user)
        || ((int) Files.getAttribute(path, "unix:mode") & STICKY) != 0) {
      throw new CommandException(
          "%s is shared or another user's, so it cannot be made private. Give --state a folder that is %s's alone."
              .formatted(path, user.getName()));
    }
  }

  /** Closing the top folder does not shut out a process that is already inside. */
  private static void restrictOwnEntries(Path path) throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(path, OWN_ENTRIES)) {
      for (Path entry : entries) {
        try (Stream<Path> tree = Files.walk(entry)) {
          for (Path each : tree.filter(file -> !Files.isSymbolicLink(file)).toList()) {
            restrict(each);
          }
        }
      }
    }
  }

  private static void restrict(Path path) throws IOException {
    Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(path);
    if (permissions.retainAll(PRIVATE)) {
      Files.setPosixFilePermissions(path, permissions);
    }
  }

  MirrorFile file() {
    return file;
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
