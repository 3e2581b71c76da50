package io.tailrace.core.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A new type of entry fails here until it has a sample, a visitor method and a line in the log. */
class EntryVisitorTest {
  static Stream<Class<?>> types() {
    return Stream.of(Entry.class.getPermittedSubclasses());
  }

  @ParameterizedTest
  @MethodSource("types")
  void eachTypeReachesItsOwnMethod(Class<?> type) throws Exception {
    List<String> calls = new ArrayList<>();
    InvocationHandler recorder =
        (proxy, method, arguments) ->
            method.isDefault()
                ? InvocationHandler.invokeDefault(proxy, method, arguments)
                : calls.add(method.getName());
    Object visitor =
        Proxy.newProxyInstance(
            type.getClassLoader(), new Class<?>[] {EntryVisitor.class}, recorder);

    ((EntryVisitor<?>) visitor).visit(sample(type));

    assertThat(calls).containsExactly("on" + type.getSimpleName());
  }

  @ParameterizedTest
  @MethodSource("types")
  void eachTypeIsReadAsItWasWritten(Class<?> type) {
    StringBuilder text = new StringBuilder();
    new EntryWriter(text::append).write(sample(type));

    EntryReader reader = new EntryReader();
    reader.add(text.toString());

    assertThat(reader.next()).isEqualTo(sample(type));
  }

  private static Entry sample(Class<?> type) {
    Layout layout =
        new Layout("1", "s", "t", List.of(new Layout.Field("k", "text")), List.of("k"), false);
    Stream<Entry> later =
        Stream.of(
            new Entry.Broken("1", "s.t", "Why."),
            new Entry.SnapshotChunk(
                "1", new ChunkId("s", "a", 2), 30, 0.5, new ChunkLocation("run/1", 3, 7, 9)),
            new Entry.SnapshotSettled("1"),
            new Entry.IncompleteWrite(
                new Change(Change.Operation.UPDATE, layout, Row.of("new"), Row.of("old"))),
            new Entry.Reread(layout, Row.of("new")),
            new Entry.SnapshotWait(Map.of("1", "s.t"), "process 7"));
    return Stream.concat(FormatSampleTest.sample().stream(), later)
        .filter(type::isInstance)
        .findFirst()
        .orElseThrow(() -> new AssertionError("No sample of " + type));
  }
}
