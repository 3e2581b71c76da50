package io.tailrace.sink.postgres.schema.model;

/**
 * A column as the target's catalog has it.
 *
 * @param bareType its base type without a modifier
 * @param baseType its type, or the one that its domain is over
 */
public record TargetColumn(
    String type, String bareType, boolean inherited, boolean generated, String baseType) {}
