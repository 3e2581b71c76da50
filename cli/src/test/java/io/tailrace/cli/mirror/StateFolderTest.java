package io.tailrace.cli.mirror;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StateFolderTest {
  @TempDir Path folder;

  @Test
  void readsTheFirstFormat() throws IOException {
    write("format=1\r\ntopic=mirror_0a1b2c3d\r\nsource=a\\:5432/shop\r\ntarget=b:5432/shop \r\n");

    try (StateFolder state = StateFolder.open(folder, "a:5432/shop", "b:5432/shop")) {
      assertThat(state.topic()).isEqualTo("mirror_0a1b2c3d");
    }
  }

  @Test
  void refusesANewerFormat() throws IOException {
    write("format=2\ntopic=t\nsource=a\ntarget=b\n");

    assertThatThrownBy(() -> StateFolder.open(folder, "a", "b")).hasMessageContaining("newer");
  }

  @Test
  void belongsToItsDatabasesOnlyOnceSaved() throws IOException {
    StateFolder.open(folder, "mistyped", "b").close();
    try (StateFolder state = StateFolder.open(folder, "a", "b")) {
      state.save();
    }

    assertThatThrownBy(() -> StateFolder.open(folder, "c", "b"))
        .hasMessageContaining("whose source is a, not c");
  }

  private void write(String text) throws IOException {
    Files.writeString(folder.resolve("mirror.properties"), text);
  }
}
