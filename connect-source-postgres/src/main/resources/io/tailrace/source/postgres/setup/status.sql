-- What the connector with a slot and a publication has of the triggers, as TriggerInstaller.Status reads
-- it. It reads only the catalog: until the triggers exist, the schema's objects may be anyone's.
WITH triggers AS (
  SELECT evtname, evtenabled, obj_description(oid, 'pg_event_trigger') AS note FROM pg_event_trigger
  WHERE evtname IN ('tailrace_ddl_command_end', 'tailrace_sql_drop', 'tailrace_table_rewrite')),
relations AS (
  SELECT c.oid, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname = 'tailrace' AND c.relname IN ('source_connectors', 'source_secret', 'source_events') AND c.relispopulated),
found AS (
  SELECT (SELECT substring(note FROM '[0-9]+')::int FROM triggers WHERE evtname = 'tailrace_ddl_command_end') AS version,
    (SELECT note::jsonb -> ?::text FROM triggers WHERE evtname = 'tailrace_sql_drop' AND starts_with(note, '{"')) AS entry)
SELECT json_build_object(
  'version', version,
  'present', EXISTS (TABLE triggers) OR EXISTS (TABLE relations),
  'carrier', CASE WHEN version > 0 AND (SELECT count(*) FROM triggers) = 3
    AND EXISTS (SELECT FROM relations WHERE relname = 'source_connectors') THEN carrier END,
  'enabled', (SELECT bool_and(evtenabled = 'A') FROM triggers),
  'events', CASE version WHEN 1 THEN carrier ELSE (entry ->> 'former_events')::oid END,
  'heard', CASE version WHEN 1 THEN EXISTS (
      SELECT FROM pg_publication p
      WHERE p.pubname = ? AND p.puballtables <> EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = carrier))
    ELSE entry IS NOT NULL AND entry ->> 'former_events' IS DISTINCT FROM '0' END)
FROM found, LATERAL (SELECT (
  SELECT oid FROM relations WHERE relname = CASE version WHEN 1 THEN 'source_events' ELSE 'source_secret' END)) c(carrier)
