-- Removes Tailrace's event triggers from a database, for all of its connectors. Run it as a
-- superuser. Slots, publications and replica identities stay as they are.
${remove-triggers}

DO $$
DECLARE
  command text;
  path text := pg_catalog.current_setting('search_path');
BEGIN
  SET LOCAL search_path = pg_catalog, pg_temp;
  -- They are looked up, since each version has had others.
  FOR command IN
    SELECT format('DROP %s tailrace.%I',
      CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE 'MATERIALIZED VIEW' END, c.relname)
    FROM pg_class c
    WHERE c.relnamespace = to_regnamespace('tailrace') AND starts_with(c.relname, 'source_') AND c.relkind IN ('r', 'v', 'm')
    UNION ALL
    SELECT 'DROP FUNCTION ' || string_agg(p.oid::regprocedure::text, ', ') FROM pg_proc p
    WHERE p.pronamespace = to_regnamespace('tailrace') AND starts_with(p.proname, 'source_') HAVING count(*) > 0
  LOOP
    EXECUTE command;
  END LOOP;
  BEGIN
    DROP SCHEMA IF EXISTS tailrace;
  EXCEPTION WHEN dependent_objects_still_exist THEN
    RAISE NOTICE 'The schema tailrace stays, because it holds other objects, such as those of a sink.';
  END;
  PERFORM set_config('search_path', path, true);
END $$;
