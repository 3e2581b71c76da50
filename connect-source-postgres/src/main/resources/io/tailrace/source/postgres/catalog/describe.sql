-- The facts about the objects with the ids in the parameter, as ObjectFacts reads them, each
-- with the ids to ask for next. The event trigger and the connector run this same query.
-- An id may go on with pieces, as in 16400/a3/c16410: of its columns, labels and parts, only these
-- are then described. See install-edits.sql.
WITH wanted AS MATERIALIZED (
  SELECT id, substring(id FROM '^[a-z]?') AS prefix, substring(id FROM '[0-9]+')::oid AS oid,
    nullif((string_to_array(id, '/'))[2:], '{}') AS pieces
  FROM unnest($1::text[]) id),
objects(id, kind, class, oid, class2, oid2, namespace, name, also, details) AS (
  ${describe-types}
  UNION ALL
  ${describe-tables}
  UNION ALL
  ${describe-code})
SELECT json_strip_nulls(json_build_object(
    'id', split_part(o.id, '/', 1), 'kind', o.kind, 'name', o.name, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = o.namespace),
    'details', o.details, 'dependencies', coalesce(u.dependencies, '[]'), 'next', o.also || u.next,
    'comment', coalesce(
      (SELECT description FROM pg_description WHERE objoid = o.oid2 AND classoid = o.class2 AND objsubid = 0),
      (SELECT description FROM pg_description WHERE objoid = o.oid AND classoid = o.class AND objsubid = 0
         AND NOT (o.kind = 'index' AND o.oid2 IS NOT NULL))))) AS facts,
  o.also || u.next AS next
FROM objects o, LATERAL (SELECT nullif((string_to_array(o.id, '/'))[2:], '{}') AS pieces) w, LATERAL (
  SELECT json_agg(u) AS dependencies,
    -- The schema came with the whole description that the pieces belong to.
    array_agg(DISTINCT u.id) FILTER (WHERE u.follow AND u.id IS NOT NULL AND (w.pieces IS NULL OR u.id !~ '^n')) AS next
  FROM (
    ${dependencies}) u) u
WHERE o.kind = 'schema' OR NOT EXISTS (
  SELECT FROM pg_depend x WHERE x.classid = o.class AND x.objid = o.oid AND
    ${member}
  OFFSET 0)
