package io.tailrace.cli.mirror;

import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.local.LocalLogin;
import io.tailrace.cli.rest.ConnectClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;

/**
 * Tells the other commands where a running mirror's worker is, and its secret. The file of a killed
 * mirror counts for nothing, as another program may have its port by now.
 */
record LoginFile(int port, LocalLogin login) {
  private static final String NAME = "login.properties";

  /** Empty if no mirror runs in the folder. */
  static Optional<LoginFile> read(Path folder) {
    Path file = folder.resolve(NAME);
    if (Files.notExists(file)) {
      return Optional.empty();
    }
    try {
      Properties stored = PropertyFiles.read(file);
      int port = Integer.parseInt(stored.getProperty("port", ""));
      return StateFolder.isInUse(folder)
          ? Optional.of(new LoginFile(port, new LocalLogin(stored.getProperty("secret", ""))))
          : Optional.empty();
    } catch (IOException | NumberFormatException e) {
      throw new CommandException(
          file + " cannot be read. Run this as the user who runs the mirror.", e);
    }
  }

  /** Returns what removes the file again. */
  AutoCloseable write(Path folder) throws IOException {
    Properties stored = new Properties();
    stored.setProperty("port", Integer.toString(port));
    stored.setProperty("secret", login.secret());
    Path file = folder.resolve(NAME);
    PropertyFiles.replace(file, stored);
    return () -> Files.deleteIfExists(file);
  }

  ConnectClient client() {
    return login.connectClient(port);
  }
}
