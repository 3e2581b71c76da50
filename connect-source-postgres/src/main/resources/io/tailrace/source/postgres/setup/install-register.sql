-- The connectors' entries and their ledgers are JSON objects by slot, in the comments on two of the
-- triggers. Writing such a comment fires no event trigger, and no reader or command waits for it.
CREATE OR REPLACE FUNCTION tailrace.source_notes(trigger_name name) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN coalesce((
    SELECT d.description FROM pg_event_trigger t JOIN pg_description d ON d.objoid = t.oid AND d.classoid = t.tableoid
    WHERE t.evtname = trigger_name AND starts_with(d.description, '{"')), '{}');
END $$;

-- Keeps a row of source_connectors, given as JSON, in its two notes. Null removes it. A role goes by
-- name, which holds in a restored dump too. The caller has the advisory lock.
CREATE OR REPLACE FUNCTION tailrace.source_note(slot text, connector jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  job record;
BEGIN
  FOR job IN
    SELECT trigger_name, note, tailrace.source_notes(trigger_name) AS notes FROM (VALUES
      ('tailrace_sql_drop', connector - '{slot,epoch,acknowledged,stored_offset}'::text[]),
      ('tailrace_table_rewrite', CASE WHEN connector ->> 'epoch' IS NOT NULL THEN jsonb_build_object(
        'epoch', connector -> 'epoch', 'acknowledged', connector -> 'acknowledged', 'offset', connector -> 'stored_offset')
      END)) notes(trigger_name, note)
  LOOP
    CONTINUE WHEN job.notes -> slot IS NOT DISTINCT FROM job.note;
    EXECUTE format('COMMENT ON EVENT TRIGGER %I IS %L', job.trigger_name,
      CASE WHEN job.note IS NULL THEN job.notes - slot ELSE job.notes || jsonb_build_object(slot, job.note) END);
  END LOOP;
END $$;

${upgrade-1}

-- former_events is the oid of the table that version 1 wrote its events to, which may still be
-- unread. It is 0 where the connector's publication lacked that table, until the connector is back.
CREATE OR REPLACE VIEW tailrace.source_connectors AS
SELECT slot, to_regrole(entry ->> 'role') AS role, entry ->> 'publication' AS publication,
  (entry -> 'managed')::boolean AS managed, entry ->> 'keyless' AS keyless,
  entry -> 'included' AS included, entry -> 'excluded' AS excluded, entry -> 'settings' AS settings,
  tailrace.source_notes('tailrace_table_rewrite') -> slot ->> 'epoch' AS epoch,
  (tailrace.source_notes('tailrace_table_rewrite') -> slot ->> 'acknowledged')::pg_lsn AS acknowledged,
  (tailrace.source_notes('tailrace_table_rewrite') -> slot ->> 'offset')::json AS stored_offset,
  (entry ->> 'former_events')::oid AS former_events
FROM jsonb_each(tailrace.source_notes('tailrace_sql_drop')) entries(slot, entry);

-- The triggers act with a connector's role, so only a member of that role may write its entry.
CREATE OR REPLACE FUNCTION tailrace.source_register() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '10s' AS $$
DECLARE
  named text := coalesce(OLD.slot, NEW.slot);
BEGIN
  IF TG_RELID <> 'tailrace.source_connectors'::regclass OR NOT tailrace.source_replicates()
      OR NOT pg_has_role(session_user, current_user, 'USAGE')
        AND NOT (pg_has_role(session_user, OLD.role, 'MEMBER') AND pg_has_role(session_user, NEW.role, 'MEMBER')) THEN
    RAISE insufficient_privilege USING MESSAGE = format('the role %s may not change the entry of %s', session_user, named);
  END IF;
  PERFORM pg_advisory_xact_lock(1953653091, 0);
  IF (SELECT to_jsonb(s) FROM tailrace.source_connectors s WHERE slot = named) IS DISTINCT FROM to_jsonb(OLD) THEN
    RAISE USING ERRCODE = CASE TG_OP WHEN 'INSERT' THEN 'unique_violation' ELSE 'serialization_failure' END,
      MESSAGE = format('another session has written the entry of %s', named);
  END IF;
  IF TG_OP <> 'DELETE' THEN
    NEW.former_events := nullif(OLD.former_events, 0);
  END IF;
  PERFORM tailrace.source_note(named, to_jsonb(NEW));
  RETURN coalesce(NEW, OLD);
END $$;

CREATE OR REPLACE TRIGGER register INSTEAD OF INSERT OR UPDATE OR DELETE ON tailrace.source_connectors
FOR EACH ROW EXECUTE FUNCTION tailrace.source_register();
