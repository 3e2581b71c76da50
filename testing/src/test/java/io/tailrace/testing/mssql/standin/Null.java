package io.tailrace.testing.mssql.standin;

/** SQL's NULL, so that rows and expressions hold no Java nulls. */
enum Null {
  NULL
}
