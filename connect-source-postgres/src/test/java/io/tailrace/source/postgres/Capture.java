package io.tailrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.Frame;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.description.ColumnDetails;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.config.PostgresSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/**
 * The real source task on a real database, with the test in the place of Connect. It tells the log
 * as a story of lines such as {@code copy t}, {@code row t 1|a} and {@code insert t 2|b}.
 */
public final class Capture implements AutoCloseable {
  private static final AtomicInteger NAMES = new AtomicInteger();

  private static final String PUBLISHED_IDS =
      "SELECT format('%I.%I', schemaname, tablename)::regclass::oid FROM pg_publication_tables WHERE pubname = ?";

  private final TestDatabase database;
  private final Map<String, String> config = new HashMap<>();
  private final List<String> story = new ArrayList<>();
  private final List<String> begun = new ArrayList<>();
  private final Map<String, Description> described = new HashMap<>();

  /** By id, since a table may be stale before it is described, and renamed before it is copied. */
  private final Set<String> stale = new HashSet<>();

  private final StringBuilder text = new StringBuilder();
  private final EntryReader reader = new EntryReader();
  private @Nullable PostgresSourceTask task;
  private @Nullable Map<String, Object> offset;

  /** Settings are given as {@code key=value}. */
  public Capture(TestDatabase database, String... settings) {
    this.database = database;
    String name = "capture" + NAMES.incrementAndGet();
    config.putAll(database.connectionConfig());
    config.putAll(Map.of("name", name, "topic.prefix", name));
    set(settings);
  }

  /** A role, made for one test, that may replicate and is otherwise ordinary. */
  public static String replicator(TestDatabase database) {
    String role = database.name() + "_cdc";
    database.execute(
        "CREATE ROLE " + role + " LOGIN REPLICATION",
        "GRANT CREATE ON DATABASE " + database.name() + " TO " + role,
        "GRANT CREATE ON SCHEMA public TO " + role);
    return role;
  }

  public Capture set(String... settings) {
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      config.put(pair[0], pair[1]);
    }
    return this;
  }

  /** Starts after the last record that was read, and waits for the run's first entry. */
  public Capture start() {
    close();
    story.clear();
    begun.clear();
    stale.clear();
    reader.reset();
    task = new PostgresSourceTask();
    task.initialize(new StoredOffset(offset));
    task.start(config);
    return await("start");
  }

  /** Changes the fingerprints that the next start finds in the offset. */
  public Capture editFinished(UnaryOperator<String> edit) {
    Objects.requireNonNull(offset)
        .compute("finished", (key, text) -> edit.apply(String.valueOf(text)));
    return this;
  }

  /** The name of its slot, and of its own publication. */
  public String slot() {
    return settings().catalog().slot();
  }

  public PostgresSettings settings() {
    return PostgresSettings.of(config);
  }

  public List<String> story() {
    return story;
  }

  /** All that the log has carried. */
  public String text() {
    return text.toString();
  }

  /** The names of the tables whose copies have ended, once for each copy. */
  public List<String> copies() {
    return story.stream()
        .filter(line -> line.startsWith("copy "))
        .map(line -> line.substring(5))
        .filter(name -> !name.startsWith("probe"))
        .toList();
  }

  /** The names of the tables whose copies have begun since the start, once for each copy. */
  public List<String> begun() {
    return begun;
  }

  /** Whether the next start finds a snapshot to go on with. */
  public boolean hasStoredChunk() {
    return offset != null && !SourceOffset.fromMap(offset).snapshots().isEmpty();
  }

  public List<String> published() {
    return database.query(
        "SELECT tablename FROM pg_publication_tables WHERE pubname = ? AND schemaname <> 'tailrace' AND tablename !~ '^probe'",
        slot());
  }

  /** The latest descriptions of one kind, but for those of dropped objects. */
  public <T extends Details> List<T> described(Class<T> kind) {
    return described.values().stream()
        .flatMap(one -> Details.of(one).stream())
        .filter(kind::isInstance)
        .map(kind::cast)
        .toList();
  }

  public TableDetails table(String name) {
    return described(TableDetails.class).stream()
        .filter(table -> table.name().equals(name))
        .findAny()
        .orElseThrow();
  }

  public List<String> columns(String table) {
    return table(table).columns().stream().map(ColumnDetails::name).toList();
  }

  public Capture await(String... lines) {
    return until(String.join(", ", lines), () -> story.containsAll(List.of(lines)));
  }

  /** Reads the log until the condition holds. A failure of the task is thrown. */
  public Capture until(String what, Callable<Boolean> condition) {
    Awaitility.await(what)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofSeconds(Long.getLong("patience", 120)))
        .untilAsserted(
            () -> {
              if (!condition.call()) {
                Objects.requireNonNull(task).poll().forEach(this::read);
              }
              assertThat(condition.call()).as("the story so far: %s", story).isTrue();
            });
    return this;
  }

  /**
   * Waits for a catalog snapshot as of now, and for the table snapshots that are pending by then.
   * Only a catalog snapshot finds a table that has become logged.
   */
  public Capture awaitCatalogSnapshot() {
    String probe = "probe" + NAMES.incrementAndGet();
    database.execute(
        "CREATE UNLOGGED TABLE %s (id int PRIMARY KEY); ALTER TABLE %<s SET LOGGED, OWNER TO %s"
            .formatted(probe, config.get("connection.user")));
    await("copy " + probe);
    return until(
        "no snapshot is pending",
        () -> Collections.disjoint(stale, database.query(PUBLISHED_IDS, slot())));
  }

  private void read(SourceRecord record) {
    Frame frame = Frame.from(record.value());
    if (frame.end() == Frame.End.ABORT) {
      reader.reset();
    }
    text.append(frame.body());
    reader.add(frame.body());
    for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
      tell(entry);
    }
    offset = new HashMap<>(record.sourceOffset());
    Objects.requireNonNull(task).commitRecord(record, null);
  }

  private void tell(Entry entry) {
    if (entry instanceof Entry.Start) {
      story.add("start");
    } else if (entry instanceof Entry.Describe describe) {
      describe.descriptions().forEach(this::tell);
    } else if (entry instanceof Entry.Create create) {
      story.add("create " + name(create.table()));
    } else if (entry instanceof Entry.Stale stop) {
      stale.add(stop.table());
      if (described.get(stop.table()) instanceof Table table) {
        story.add("stale " + table.name());
      }
    } else if (entry instanceof Entry.Broken broken) {
      stale.remove(broken.table());
      story.add("broken " + broken.name());
    } else if (entry instanceof Entry.SnapshotRows rows) {
      rows.text().lines().forEach(row -> tell("row", rows.layout().name(), row));
    } else if (entry instanceof Entry.SnapshotBegin begin) {
      begun.add(begin.table().name());
    } else if (entry instanceof Entry.Reread reread) {
      tell("reread", reread.layout().name(), reread.row().text());
    } else if (entry instanceof Entry.SnapshotEnd end) {
      end.tables().forEach(table -> story.add("copy " + table.name()));
      end.tables().forEach(table -> stale.remove(table.id()));
    } else if (entry instanceof Entry.Write write) {
      Change change = write.change();
      tell(
          change.operation().name().toLowerCase(Locale.ROOT),
          change.layout().name(),
          change.row().text());
    }
  }

  private void tell(Description description) {
    if (description instanceof Table table) {
      story.add("describe " + table.name());
    } else if (description instanceof Description.Dropped
        && described.get(description.id()) instanceof Table table) {
      story.add("drop " + table.name());
    }
    described.put(description.id(), description);
  }

  private void tell(String what, String table, String row) {
    story.add(what + ' ' + table + ' ' + row.replace('\t', '|'));
  }

  private String name(String id) {
    return ((Table) described.get(id)).name();
  }

  /** Stops the task. It can be started again. */
  @Override
  public void close() {
    if (task != null) {
      task.stop();
      task = null;
    }
  }

  private record StoredOffset(@Nullable Map<String, Object> stored)
      implements SourceTaskContext, OffsetStorageReader {
    @Override
    public Map<String, String> configs() {
      throw new UnsupportedOperationException();
    }

    @Override
    public PluginMetrics pluginMetrics() {
      throw new UnsupportedOperationException();
    }

    @Override
    public OffsetStorageReader offsetStorageReader() {
      return this;
    }

    @Override
    public <T> @Nullable Map<String, Object> offset(Map<String, T> partition) {
      return stored;
    }

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(
        Collection<Map<String, T>> partitions) {
      throw new UnsupportedOperationException();
    }
  }
}
