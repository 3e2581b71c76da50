package io.tailrace.core.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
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
    return Stream.concat(
            FormatSampleTest.sample().stream(), Stream.of(new Entry.Broken("1", "s.t", "Why.")))
        .filter(type::isInstance)
        .findFirst()
        .orElseThrow(() -> new AssertionError("No sample of " + type));
  }
}
