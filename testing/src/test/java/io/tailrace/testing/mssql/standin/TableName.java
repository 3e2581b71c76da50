package io.tailrace.testing.mssql.standin;

/** A table's name with its schema. */
record TableName(String schema, String name) {
  boolean sameAs(TableName other) {
    return schema.equalsIgnoreCase(other.schema) && name.equalsIgnoreCase(other.name);
  }

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
