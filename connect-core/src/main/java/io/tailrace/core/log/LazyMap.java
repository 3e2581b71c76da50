package io.tailrace.core.log;

import java.util.AbstractMap;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An immutable map that is built when it is first read, on any thread. Every record carries an
 * offset that lists all tables, but Connect reads only the few offsets that it stores.
 */
public class LazyMap<V> extends AbstractMap<String, V> {
  private final Supplier<Map<String, V>> builder;
  private @Nullable Map<String, V> built;

  /** The builder must give the same entries whenever it is called. */
  public LazyMap(Supplier<Map<String, V>> builder) {
    this.builder = builder;
  }

  @Override
  public Set<Map.Entry<String, V>> entrySet() {
    return built().entrySet();
  }

  @Override
  public boolean containsKey(Object key) {
    return built().containsKey(key);
  }

  @Override
  public @Nullable V get(Object key) {
    return built().get(key);
  }

  private synchronized Map<String, V> built() {
    if (built == null) {
      built = Collections.unmodifiableMap(builder.get());
    }
    return built;
  }
}
