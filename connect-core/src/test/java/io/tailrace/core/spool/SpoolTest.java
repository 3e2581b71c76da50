package io.tailrace.core.spool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolTest {
  private static final String MEGABYTE = "é\n😀".repeat(1 << 18);

  @TempDir Path folder;

  @Test
  void textsComeBackInOrderFromDiskAndMemoryAndLeaveNothing() {
    try (Spool spool = new Spool(folder, Long.MAX_VALUE)) {
      SpoolBuffer buffer = spool.newBuffer();
      List<String> texts = IntStream.range(0, 12).mapToObj(i -> i + MEGABYTE).toList();
      texts.forEach(buffer::add);
      assertThat(spool.bytesOnDisk()).isPositive();
      assertThat(folder).isEmptyDirectory();

      List<String> read = new ArrayList<>();
      buffer.drain(read::add);

      assertThat(read.equals(texts)).isTrue();
      assertThat(spool.bytesOnDisk()).isZero();
    }
  }

  @Test
  void pastItsLimitItNamesTheSetting() {
    try (Spool spool = new Spool(folder, 1000)) {
      assertThatThrownBy(() -> fill(spool)).hasMessageContainingAll("1000", "spool.max.bytes");
    }
  }

  @Test
  void aMissingFolderIsNamed() {
    try (Spool spool = new Spool(folder.resolve("absent"), Long.MAX_VALUE)) {
      assertThatThrownBy(() -> fill(spool)).hasMessageContainingAll("absent", "spool.directory");
    }
  }

  private static void fill(Spool spool) {
    Collections.nCopies(12, MEGABYTE).forEach(spool.newBuffer()::add);
  }
}
