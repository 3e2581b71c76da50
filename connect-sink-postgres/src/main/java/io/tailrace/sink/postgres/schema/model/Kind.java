package io.tailrace.sink.postgres.schema.model;

import java.util.Locale;

/** The kinds of {@link Item}, in the order they are built. They are taken down in reverse. */
public enum Kind {
  SCHEMA,
  EXTENSION,
  COLLATION,
  ENUM,
  COMPOSITE,
  RANGE,
  MULTIRANGE,
  DOMAIN,
  FUNCTION,
  TABLE,
  /** The staging table of a snapshot. */
  COPY,
  NOT_NULL,
  SEQUENCE,
  /** A default, the owner of a sequence, or a switch on a table. */
  SETTING,
  KEY,
  /** A unique, exclusion or check constraint of a table. */
  CONSTRAINT,
  VIEW,
  /** The query of a view that is made as a shell: see {@code RowTypeItems}. */
  QUERY,
  INDEX,
  DOMAIN_CONSTRAINT,
  /** Makes its owner a partition or a child. It comes after the indexes that a parent looks for. */
  LINK,
  /** Sees to it that a partition's index belongs to the right one of its parent's. */
  INDEX_LINK,
  FOREIGN_KEY,
  TRIGGER,
  POLICY,
  INDEX_OPTION,
  COMMENT,
  SEQUENCE_VALUE;

  /** Whether taking it down and building it again loses nothing. */
  public boolean rebuildable() {
    return this == FUNCTION || (compareTo(NOT_NULL) >= 0 && this != SEQUENCE);
  }

  /** Whether it holds a query, which may name anything. */
  public boolean query() {
    return this == VIEW || this == QUERY || this == POLICY;
  }

  /** Whether it only says something more of an object, and costs nothing to make again. */
  public boolean annotation() {
    return this == INDEX_LINK || this == INDEX_OPTION || this == COMMENT;
  }

  public boolean tableConstraint() {
    return this == KEY || this == CONSTRAINT || this == FOREIGN_KEY;
  }

  /** Whether two objects of one schema cannot have the same name. A sequence has no type. */
  public boolean clashesWith(Kind other) {
    return ownsItsName()
        && other.ownsItsName()
        && !(this == SEQUENCE && other.isBareType())
        && !(other == SEQUENCE && isBareType());
  }

  private boolean isBareType() {
    return this == ENUM || this == RANGE || this == MULTIRANGE || this == DOMAIN;
  }

  /** Whether it has a name among its schema's types or relations. */
  public boolean ownsItsName() {
    return switch (this) {
      case ENUM, COMPOSITE, RANGE, MULTIRANGE, DOMAIN, TABLE, SEQUENCE, VIEW -> true;
      default -> false;
    };
  }

  /** Whether it holds values of other types, which cannot go while it stays. */
  public boolean usesTypes() {
    return relation() || this == RANGE || this == DOMAIN;
  }

  /** Whether it has columns. */
  public boolean relation() {
    return this == TABLE || this == COPY || this == COMPOSITE;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
