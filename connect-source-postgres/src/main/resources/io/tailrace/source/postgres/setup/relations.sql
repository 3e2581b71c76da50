-- The users' relations, as SourceRelation reads them. The parameters are the administrator's
-- publication or null, and the oids of the relations or null for all. It locks nothing.
WITH given AS NOT MATERIALIZED (SELECT ?::text AS publication, ?::oid[] AS oids)
SELECT json_build_object(
  'name', json_build_object('id', c.oid::text, 'schema', n.nspname, 'table', c.relname),
  'ancestors', ARRAY(
    SELECT json_build_object('id', oid::text, 'schema', nspname, 'table', relname) FROM (
      ${../catalog/lineage}) l
    WHERE depth > 0),
  'partition', c.relispartition,
  'columns', (
    SELECT coalesce(json_object_agg(attnum, attname), '{}') FROM pg_attribute
    WHERE attrelid = c.oid AND c.relkind IN ('r', 'p', 'f') AND attnum > 0 AND NOT attisdropped),
  'mirrorable', c.relkind IN ('r', 'p') AND (publication IS NULL OR (n.nspname, c.relname) IN (
    SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = (SELECT publication FROM given))))
FROM given, pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'f', 'm', 'v', 'S') AND c.relpersistence <> 't' AND c.oid >= 16384
  AND (oids IS NULL OR c.oid = ANY (oids)) AND n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', 'tailrace')
