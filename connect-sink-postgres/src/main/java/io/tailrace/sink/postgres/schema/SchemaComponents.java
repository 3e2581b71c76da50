package io.tailrace.sink.postgres.schema;

import java.sql.Connection;
import java.sql.SQLException;

/** Wires together the objects that keep one log's schema, for one session. */
final class SchemaComponents {
  final Graph graph = new Graph();
  final Store store;
  final Commands commands;
  final Intake intake;
  final Enums enums;
  final Columns columns;
  final Tables tables;
  final Reconciler reconciler;
  final PartitionRouting routing;
  final Teardown teardown;
  final Ownership ownership;
  final Extensions extensions;
  final Privileges privileges;
  final Restrictions restrictions;
  final LeftOut leftOut;
  final ValueNames names;
  final Violations violations;
  final Suspects suspects;
  final Obstacles obstacles;
  final MissingObjects missing;
  final Letters letters;
  final Retries retries;

  SchemaComponents(Connection connection, String log, SchemaOptions options) throws SQLException {
    store = new Store(connection, log);
    commands = new Commands(connection, graph, options);
    intake =
        new Intake(graph, commands, options, connection.getMetaData().getDatabaseMajorVersion());
    ownership = new Ownership(graph, commands, log, options.replacesExisting());
    UserObjects objects = new UserObjects(graph, commands, options.replacesExisting());
    SpareNames spares = new SpareNames(graph, commands, ownership);
    teardown = new Teardown(graph, commands, store, ownership, objects, options.softDeletes());
    Claims claims =
        new Claims(
            graph, commands, store, new EventClaims(commands, log, options.replacesExisting()));
    enums = new Enums(graph, commands, teardown, objects);
    leftOut = new LeftOut(graph, store, options.mode());
    names = new ValueNames(connection, log, graph, commands, options, leftOut);
    graph.watch(names::changed);
    letters = new Letters(connection, log, graph);
    columns = new Columns(graph, commands, teardown, ownership, objects, names, letters);
    RowTypes rowTypes = new RowTypes(graph, commands, intake, teardown, columns, objects);
    tables = new Tables(graph, commands, claims, columns, ownership, objects);
    extensions = new Extensions(graph, commands, store, options);
    privileges = new Privileges(graph, commands, options.naming());
    restrictions = new Restrictions(graph, commands, store, teardown);

    Readiness readiness = new Readiness(graph, enums.uncommitted());
    obstacles = new Obstacles(graph, readiness, claims);
    missing = new MissingObjects(connection, log, graph, columns);
    Shortages shortages = new Shortages(graph, commands);
    violations = new Violations(graph, commands, shortages);
    suspects = new Suspects(graph, commands, teardown, readiness, shortages, objects);
    reconciler =
        new Reconciler(
            graph,
            teardown,
            new Renamer(
                graph,
                commands,
                store,
                claims,
                ownership,
                objects,
                spares,
                extensions,
                options.naming()),
            columns,
            new ColumnRenames(graph, commands, columns),
            readiness,
            new Builder(
                graph,
                commands,
                teardown,
                columns,
                enums,
                tables,
                claims,
                objects,
                spares,
                extensions,
                privileges,
                rowTypes,
                new Links(graph, commands, teardown, names, shortages, suspects),
                shortages,
                violations,
                suspects),
            ownership,
            extensions,
            rowTypes);
    routing = new PartitionRouting(graph, commands, options.naming());
    retries =
        new Retries(
            graph,
            commands,
            letters,
            intake,
            reconciler,
            new LateDrops(graph, commands, letters, teardown, columns, ownership));
  }
}
