-- Removes Tailrace's event triggers from a database, for all of its connectors. Run it as a
-- superuser. Slots, publications and replica identities stay as they are.
DROP EVENT TRIGGER IF EXISTS tailrace_ddl_command_end;
DROP EVENT TRIGGER IF EXISTS tailrace_sql_drop;
DROP EVENT TRIGGER IF EXISTS tailrace_table_rewrite;
DROP FUNCTION IF EXISTS tailrace.source_event(), tailrace.source_bereft(), tailrace.source_changed(text),
  tailrace.source_describe(text[]), tailrace.source_publish(oid[], oid[]), tailrace.source_try(text),
  tailrace.source_subscribe();
DROP TABLE IF EXISTS tailrace.source_events, tailrace.source_connectors;

DO $$
BEGIN
  DROP SCHEMA IF EXISTS tailrace;
EXCEPTION WHEN dependent_objects_still_exist THEN
  RAISE NOTICE 'The schema tailrace stays, because it holds other objects, such as those of a sink.';
END $$;
