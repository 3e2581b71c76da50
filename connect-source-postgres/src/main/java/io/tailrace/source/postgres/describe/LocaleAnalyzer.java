package io.tailrace.source.postgres.describe;

import io.tailrace.postgres.description.DatabaseLocale;
import io.tailrace.postgres.description.DatabaseLocale.Aspect;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.jdbc.DecodingQueries;
import io.tailrace.source.postgres.jdbc.SqlFiles;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Judges what of the database's locale an expression's result depends on. In doubt, it does. */
record LocaleAnalyzer(DatabaseLocale locale, Map<Long, Function> functions) {
  private static final String NO_COLLATION = "0";
  private static final String DEFAULT_COLLATION = "100";
  private static final Pattern CALL =
      Pattern.compile(":(?:op)?funcid (\\d+) [^{}]*?:inputcollid (\\d+)");

  /** GREATEST, LEAST and rows compare without naming a function. 3802 is jsonb. */
  private static final Pattern COMPARISON =
      Pattern.compile(
          ":minmaxtype 3802 |:minmaxcollid \\d+ :inputcollid 100 |:inputcollids \\(o[ \\d]* 100[ )]");

  /** Text that is read as bytea, which is 17. */
  private static final Pattern BYTES = Pattern.compile(":resulttype 17 ");

  /** Outside pg_catalog, as citext's are, operators are spelled out. */
  private static final Pattern EXTENSIONS_COMPARISON =
      Pattern.compile("\\.[<>]=?\\) |_(cmp|larger|smaller)\\(");

  /** See locale-functions.sql. */
  record Function(long oid, @Nullable Aspect aspect, boolean fixed) {}

  static LocaleAnalyzer read(Connection connection) throws SQLException {
    Map<Long, Function> functions = new HashMap<>();
    DecodingQueries.json(
            connection, Function.class, SqlFiles.read(LocaleAnalyzer.class, "locale-functions"))
        .forEach(function -> functions.put(function.oid(), function));
    return new LocaleAnalyzer(DatabaseLocale.read(connection), functions);
  }

  Optional<DatabaseLocale.Need> need(
      String sql, String tree, List<ObjectFacts.Dependency> dependencies) {
    boolean opaque = !dependencies.stream().allMatch(ObjectFacts.Dependency::trusted);
    return greatest(
        Stream.concat(
            CALL.matcher(tree).results().map(call -> aspect(call, sql)),
            Stream.of(
                when(opaque || COMPARISON.matcher(tree).find(), Aspect.ORDER),
                when(sql.contains("like_regex"), Aspect.LETTERS),
                when(BYTES.matcher(tree).find(), Aspect.ENCODING))));
  }

  /** Texts hash by their bytes, and lie in ranges by their order. See describe-tables.sql. */
  Optional<DatabaseLocale.Need> needOfPartitionKey(
      String sql, String tree, List<ObjectFacts.Dependency> dependencies) {
    // The strategy, then each part's column, each part's class and each part's collation.
    List<String> head = List.of(tree.split(" \\(", 2)[0].split(" ", -1));
    List<String> collations = head.subList(head.size() - head.size() / 3, head.size());
    boolean hashed = tree.startsWith("h") && !collations.stream().allMatch(NO_COLLATION::equals);
    return greatest(
        Stream.of(
            when(tree.startsWith("r") && collations.contains(DEFAULT_COLLATION), Aspect.ORDER),
            when(hashed, Aspect.ENCODING),
            need(sql, tree, dependencies).map(DatabaseLocale.Need::aspect)));
  }

  private Optional<DatabaseLocale.Need> greatest(Stream<Optional<Aspect>> aspects) {
    return aspects
        .flatMap(Optional::stream)
        .max(Comparator.naturalOrder())
        .map(aspect -> new DatabaseLocale.Need(aspect, locale));
  }

  private Optional<Aspect> aspect(MatchResult call, String sql) {
    long oid = Long.parseLong(call.group(1));
    String collation = call.group(2);
    boolean takesText = !collation.equals(NO_COLLATION);
    Function function = functions.get(oid);
    if (oid >= ExpressionAllowlist.FIRST_USER_OID) {
      return when(
          takesText, EXTENSIONS_COMPARISON.matcher(sql).find() ? Aspect.ORDER : Aspect.LETTERS);
    } else if (function == null) {
      return when(takesText, Aspect.CHARACTERS);
    } else if (function.fixed() || collation.equals(DEFAULT_COLLATION)) {
      return Optional.ofNullable(function.aspect());
    }
    // A collation that is named goes along to the target.
    return Optional.ofNullable(function.aspect())
        .flatMap(aspect -> when(takesText || aspect == Aspect.ENCODING, Aspect.ENCODING));
  }

  private static Optional<Aspect> when(boolean holds, Aspect aspect) {
    return holds ? Optional.of(aspect) : Optional.empty();
  }
}
