-- Version 1 had two tables. They are locked without queueing, since the application's schema changes
-- would wait behind that, and last, since they wait from here until the commit.
DO $$
DECLARE
  events regclass := (SELECT oid FROM pg_class WHERE oid = to_regclass('tailrace.source_events') AND relkind = 'r');
  patience timestamptz := clock_timestamp() + interval '5s';
BEGIN
  IF (SELECT relkind FROM pg_class WHERE oid = to_regclass('tailrace.source_connectors')) = 'r' THEN
    LOOP
      BEGIN
        EXECUTE format('LOCK TABLE %s NOWAIT', concat_ws(', ', events, 'tailrace.source_connectors'));
        EXIT;
      EXCEPTION WHEN lock_not_available THEN
        IF clock_timestamp() > patience THEN
          RAISE lock_not_available USING MESSAGE = 'a backup or an open schema change is using the tables in the schema tailrace';
        END IF;
      END;
      PERFORM pg_sleep(0.02);
    END LOOP;
    PERFORM tailrace.source_note(s.slot, to_jsonb(s) || jsonb_build_object('former_events', CASE WHEN EXISTS (
        SELECT FROM pg_publication_tables
        WHERE pubname = s.publication AND schemaname = 'tailrace' AND tablename = 'source_events')
      THEN events::oid ELSE 0 END))
    FROM tailrace.source_connectors s;
    DROP FUNCTION IF EXISTS tailrace.source_subscribe(), tailrace.source_describe(text[]), tailrace.source_changed(text);
    DROP TABLE IF EXISTS tailrace.source_events, tailrace.source_connectors;
  END IF;
END $$;
