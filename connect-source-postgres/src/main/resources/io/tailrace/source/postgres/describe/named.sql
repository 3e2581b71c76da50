-- The functions and types with the names in the parameter, as CalleeFinder.Named reads them.
-- A member stands for its extension. It locks nothing.
WITH wanted AS (SELECT ?::name[] AS names),
objects(id, class, oid, namespace, name) AS (
  SELECT 'f' || oid, tableoid, oid, pronamespace, proname FROM wanted, pg_proc WHERE proname = ANY (names) AND oid >= 16384
  UNION ALL
  SELECT 't' || oid, tableoid, oid, typnamespace, typname FROM wanted, pg_type WHERE typname = ANY (names) AND oid >= 16384)
SELECT json_build_object('id', coalesce('e' || e.oid, o.id), 'schemaId', 'n' || n.oid, 'schema', n.nspname,
  'name', o.name, 'object', coalesce(e.extname, o.name))
FROM objects o JOIN pg_namespace n ON n.oid = o.namespace
  LEFT JOIN pg_depend x ON x.classid = o.class AND x.objid = o.oid AND x.deptype = 'e'
  LEFT JOIN pg_extension e ON e.oid = x.refobjid
WHERE n.nspname !~ '^pg_' AND n.nspname <> 'tailrace'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = o.class AND objid = o.oid AND deptype = 'i'
                  AND refclassid = 'pg_type'::regclass)
ORDER BY o.id
