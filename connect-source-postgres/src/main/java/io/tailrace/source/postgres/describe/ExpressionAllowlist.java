package io.tailrace.source.postgres.describe;

import io.tailrace.core.model.Fingerprint;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.jdbc.SqlFiles;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Judges whether a target may run an expression without trusting the source's roles. It reads the
 * node tree, where functions go by oid and constants are bytes, and never the text. The server
 * escapes names within a tree, so none can pass for a node or a field.
 *
 * @param locales judges whether that target would get the same result
 */
public record ExpressionAllowlist(Set<Long> functions, LocaleAnalyzer locales) {
  static final long FIRST_USER_OID = 16384;
  private static final Pattern ESCAPED = Pattern.compile("\\\\.", Pattern.DOTALL);
  private static final Pattern NODE = Pattern.compile("\\{(\\w+)");
  private static final Pattern CALL = Pattern.compile(":(?:op)?funcid (\\d+)");
  private static final Pattern PLACE =
      Pattern.compile(":(?:\\w*location|list_start|list_end|stmt_len) -?\\d+");

  /** The oid of nextval, with an argument that is computed and so could name any sequence. */
  private static final Pattern NEXTVAL_OF_ANY = Pattern.compile(":funcid 1574 [^{]*\\{(?!CONST )");

  /** Nodes that call nothing but the functions they name. Most may end in EXPR. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(?:CONST|VAR|FUNC|NAMEDARG|OP|DISTINCT|NULLIF|SCALARARRAYOP|BOOL|RELABELTYPE|COERCEVIAIO"
              + "|ARRAYCOERCE|COLLATE|CASE|CASEWHEN|WHEN|CASETEST|ARRAY|ROW|ROWCOMPARE|COALESCE"
              + "|MINMAX|SQLVALUEFUNCTION|NULLTEST|BOOLEANTEST|COERCETODOMAIN|COERCETODOMAINVALUE"
              + "|FIELDSELECT|SUBSCRIPTINGREF|JSON|JSONCONSTRUCTOR|JSONVALUE|JSONFORMAT"
              + "|JSONRETURNING|JSONBEHAVIOR|JSONISPREDICATE)(?:EXPR)?");

  public static ExpressionAllowlist read(Connection connection) throws SQLException {
    return new ExpressionAllowlist(
        Queries.texts(connection, SqlFiles.read(ExpressionAllowlist.class, "allowlist")).stream()
            .map(Long::valueOf)
            .collect(Collectors.toUnmodifiableSet()),
        LocaleAnalyzer.read(connection));
  }

  /** Users' and extensions' functions are judged by their dependencies, which list no built-in. */
  boolean allows(String nodes, List<ObjectFacts.Dependency> dependencies) {
    String tree = ESCAPED.matcher(nodes).replaceAll("_");
    return dependencies.stream().allMatch(ObjectFacts.Dependency::trusted)
        && NODE.matcher(tree).results().allMatch(node -> HARMLESS.matcher(node.group(1)).matches())
        && CALL.matcher(tree)
            .results()
            .map(call -> Long.valueOf(call.group(1)))
            .allMatch(oid -> oid >= FIRST_USER_OID || functions.contains(oid))
        && !NEXTVAL_OF_ANY.matcher(tree).find();
  }

  /** A digest of a tree, wherever its nodes stood in the command's text. */
  static String digest(String tree) {
    return Fingerprint.of(PLACE.matcher(tree).replaceAll(""));
  }
}
