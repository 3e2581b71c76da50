package io.tailrace.sink.postgres.schema.oid;

import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.schema.oid.ReferentResolver.Referent;
import io.tailrace.sink.postgres.schema.translate.RegType;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The table {@code tailrace.named_objects}: the oid that stands in a log's rows for each object.
 */
record OidStore(Connection connection, String log) {
  /** A server reaches these last, just before its oids wrap around. */
  private static final long FIRST_SPARE = 4_000_000_000L;

  private static final long LAST_SPARE = 0xFFFF_FFFFL;
  private static final String CLEAR = "DELETE FROM tailrace.named_objects WHERE log = ?";
  private static final String ENTRIES =
      "SELECT catalog, id, variant, stored, state, home <> tableoid"
          + " FROM tailrace.named_objects WHERE log = ? AND ";

  enum State {
    /** The oid is the object's own on the target. */
    PRESENT,
    /** The target is yet to get the object, and the oid names nothing. */
    AWAITED,
    /** The source has dropped the object, and the oid names nothing. */
    GONE
  }

  /**
   * One object.
   *
   * @param restored it was written in another database, of which this one is a restored dump
   */
  record Entry(Referent referent, long oid, State state, boolean restored) {}

  Optional<Entry> find(Referent it) throws SQLException {
    String query = ENTRIES + "catalog = ? AND id = ? AND variant = ?";
    return entries(query, log, it.catalog(), it.id(), it.variant()).stream().findAny();
  }

  boolean isEmpty() throws SQLException {
    return entries(ENTRIES + "true LIMIT 1", log).isEmpty();
  }

  /** Those that are not gone, of which there are no more than the source has objects. */
  List<Entry> described() throws SQLException {
    return entries(ENTRIES + "state <> 'gone'", log);
  }

  /** Those whose oid is to name nothing, and that the target has since given to an object. */
  List<Entry> overtaken() throws SQLException {
    List<Entry> entries = new ArrayList<>();
    String catalogs = "SELECT DISTINCT catalog FROM tailrace.named_objects WHERE log = ?";
    for (String catalog : Queries.texts(connection, catalogs, log)) {
      String taken = "catalog = ? AND state <> 'present' AND stored IN (SELECT oid FROM %s)";
      entries.addAll(
          entries(ENTRIES + taken.formatted(RegType.ofCatalog(catalog).catalog()), log, catalog));
    }
    return entries;
  }

  /** Whether the rows use this oid for another object. */
  boolean standsForAnother(Referent it, long oid) throws SQLException {
    String query = ENTRIES + "catalog = ? AND stored = ?::oid AND (id, variant) <> (?, ?)";
    return !entries(query, log, it.catalog(), oid, it.id(), it.variant()).isEmpty();
  }

  /** An oid that names nothing on the target: the preferred one, if that is such a one. */
  long vacant(Referent referent, Optional<Long> preferred) throws SQLException {
    if (preferred.isPresent() && isVacant(referent, preferred.get())) {
      return preferred.get();
    }
    String least =
        "SELECT coalesce(min(stored)::int8 - 1, ?) FROM tailrace.named_objects"
            + " WHERE log = ? AND catalog = ? AND stored >= ?::oid";
    List<String> found =
        Queries.texts(connection, least, LAST_SPARE, log, referent.catalog(), FIRST_SPARE);
    long oid = Long.parseLong(found.get(0));
    while (!isVacant(referent, oid)) {
      oid--;
    }
    return oid;
  }

  private boolean isVacant(Referent referent, long oid) throws SQLException {
    String catalog = RegType.ofCatalog(referent.catalog()).catalog();
    String query = "SELECT true FROM " + catalog + " WHERE oid = ?::oid";
    return !Queries.holds(connection, query, oid) && !standsForAnother(referent, oid);
  }

  void put(Referent it, long oid, State state) throws SQLException {
    Queries.execute(
        connection,
        """
        INSERT INTO tailrace.named_objects VALUES (?, ?, ?, ?, ?::oid, ?, 'tailrace.named_objects'::regclass)
        ON CONFLICT (log, catalog, id, variant) DO UPDATE
        SET stored = excluded.stored, state = excluded.state, home = excluded.home""",
        log,
        it.catalog(),
        it.id(),
        it.variant(),
        oid,
        state.name().toLowerCase(Locale.ROOT));
  }

  void remove(Referent it) throws SQLException {
    String delete = CLEAR + " AND catalog = ? AND id = ? AND variant = ?";
    Queries.execute(connection, delete, log, it.catalog(), it.id(), it.variant());
  }

  void clear() throws SQLException {
    Queries.execute(connection, CLEAR, log);
  }

  private List<Entry> entries(String query, Object... parameters) throws SQLException {
    return Queries.list(connection, query, OidStore::entry, parameters);
  }

  private static Entry entry(ResultSet row) throws SQLException {
    return new Entry(
        new Referent(row.getString(1), row.getString(2), row.getString(3)),
        row.getLong(4),
        State.valueOf(row.getString(5).toUpperCase(Locale.ROOT)),
        row.getBoolean(6));
  }
}
