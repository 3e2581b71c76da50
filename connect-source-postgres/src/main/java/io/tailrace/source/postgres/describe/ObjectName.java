package io.tailrace.source.postgres.describe;

import java.util.regex.Pattern;

/** What changes when an object is renamed or moved. The schema is given by its id. */
public record ObjectName(String schema, String name) {
  private static final Pattern NAME_TYPE =
      Pattern.compile("reg(class|type|proc|procedure|namespace|collation)(\\[])?");

  /** Whether values of a type, as format_type spells it, can name a described object. */
  public static boolean isNameType(String type) {
    return NAME_TYPE.matcher(type).matches();
  }
}
