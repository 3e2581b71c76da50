-- Returns whether a command succeeded. It waits only a moment for a lock.
CREATE OR REPLACE FUNCTION tailrace.source_try(command text) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '200ms' AS $$
BEGIN
  EXECUTE command;
  RETURN true;
EXCEPTION WHEN OTHERS THEN
  RAISE LOG 'Tailrace could not run %: %', command, SQLERRM;
  RETURN false;
END $$;

CREATE OR REPLACE FUNCTION tailrace.source_identity(
  target oid, OUT need text, OUT give text, OUT ours boolean, OUT take_back text) LANGUAGE plpgsql AS $$
BEGIN
  SELECT i.need, i.give, i.ours, i.take_back INTO need, give, ours, take_back FROM pg_class c, LATERAL (
    ${../catalog/identity}) i
  WHERE c.oid = target;
END $$;

-- Keeps a publication from refusing a table's updates. If another transaction holds the list of its
-- tables, the last resort is to mute it, which needs no lock: the connector then snapshots every table.
CREATE OR REPLACE FUNCTION tailrace.source_withdraw(target regclass, publication name, instead text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  leave text := format('ALTER PUBLICATION %I DROP TABLE ONLY %s /* tailrace */', publication, target);
  mute text := format('ALTER PUBLICATION %I SET (publish = '''') /* tailrace */', publication);
  command text;
BEGIN
  FOREACH command IN ARRAY array_remove(ARRAY[leave, instead, leave, leave, leave, leave, mute, mute], NULL) LOOP
    EXIT WHEN tailrace.source_try(command);
  END LOOP;
END $$;

-- Whether a publication has a table that no index identifies. It reads the catalog as it is now.
CREATE OR REPLACE FUNCTION tailrace.source_exposed(target oid, publication name) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_get_object_address('publication relation',
    (pg_identify_object_as_address('pg_class'::regclass, target, 0)).object_names, ARRAY[publication::text]);
  RETURN pg_get_replica_identity_index(target) IS NULL;
EXCEPTION WHEN OTHERS THEN
  RETURN false;
END $$;

-- For a transaction that keeps one snapshot, from which queries may learn nothing of a table, or
-- what no longer holds. Such a table is unpublished unless it has a key, and left to the connector.
-- Returns the tables that the snapshot can judge.
CREATE OR REPLACE FUNCTION tailrace.source_screen(tables oid[], tag text) RETURNS oid[] LANGUAGE plpgsql AS $$
DECLARE
  horizon int := age(pg_snapshot_xmin(pg_current_snapshot())::xid);
  publications name[];
  publication name;
  target oid;
  seen boolean;
  judged oid[] := '{}';
BEGIN
  IF tag ~ '^(ALTER|DROP)' THEN
    -- A connector that is younger than the snapshot is known by its slot.
    publications := ARRAY(
      SELECT p.pubname FROM tailrace.source_connectors s JOIN pg_publication p ON p.pubname = s.publication
      WHERE s.managed AND pg_has_role(s.role, p.pubowner, 'USAGE')
      UNION
      SELECT slot_name FROM pg_replication_slots
      WHERE starts_with(slot_name, 'tailrace_') AND database = current_database() AND NOT temporary
        AND slot_name NOT IN (SELECT slot FROM tailrace.source_connectors));
    -- The snapshot may also hide that the command reached a table, through a parent or an index.
    -- What the transaction has dropped stays locked too, but has no file.
    tables := ARRAY(
      SELECT unnest(tables) UNION
      SELECT relation FROM pg_locks
      WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessExclusiveLock'
        AND pg_relation_filenode(relation) IS NOT NULL
        AND NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = relation AND age(c.xmax) > horizon));
  END IF;
  FOREACH target IN ARRAY tables LOOP
    seen := (SELECT count(*) = 1 AND bool_and(age(c.xmax) > horizon
        AND c.relnatts = (SELECT count(*) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)
        AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND age(xmax) <= horizon))
      FROM pg_class c WHERE c.oid = target);
    FOREACH publication IN ARRAY coalesce(publications, '{}') LOOP
      CONTINUE WHEN seen AND EXISTS (
        SELECT FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
        WHERE p.pubname = publication AND r.prrelid = target);
      IF tailrace.source_exposed(target, publication) THEN
        PERFORM tailrace.source_withdraw(target, publication, NULL);
      END IF;
    END LOOP;
    IF seen THEN
      judged := judged || target;
    END IF;
  END LOOP;
  RETURN judged;
END $$;

-- A user who asks for the identity that we have set makes it their own. Such a command changes
-- nothing in the catalog, so only its text tells.
CREATE OR REPLACE FUNCTION tailrace.source_cede(tables oid[], statement text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM tailrace.source_try(format('ALTER TABLE ONLY %s RESET (user_catalog_table) /* tailrace */', c.oid::regclass))
  FROM pg_class c
  WHERE c.oid = ANY (tables) AND CASE WHEN c.reloptions IS NOT NULL AND strpos(lower(statement COLLATE "C"), 'replica') > 0
    THEN (tailrace.source_identity(c.oid)).ours
      AND statement ~* format('table\s[^;]*(?<![\w$])%s(?![\w$])[^;]*replica\s+identity\s+%s',
        regexp_replace(replace(c.relname, '"', '""'), '\W', '\\\&', 'g'), c.relreplident) END;
END $$;

-- Publishes new tables, keeps published ones updatable, and takes back identities that are no longer
-- needed. What cannot be done at once is left to the connector. It does nothing to a new table that
-- the connector's own role could not do.
CREATE OR REPLACE FUNCTION tailrace.source_publish(tables oid[], created oid[], tag text, statement text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  job record;
  identity record;
BEGIN
  IF tag IN ('CREATE PUBLICATION', 'ALTER PUBLICATION') THEN
    -- It may have ruled out FULL for the tables that it lists, or by any other change for all.
    tables := ARRAY(
      WITH RECURSIVE listed(oid) AS (
        SELECT (SELECT prrelid FROM pg_publication_rel WHERE tableoid = d.classid AND oid = d.objid)
        FROM pg_event_trigger_ddl_commands() d
        UNION
        SELECT h.inhrelid FROM listed, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = listed.oid OFFSET 0) h)
      SELECT c.oid FROM (
        SELECT oid, relkind, relreplident FROM listed JOIN pg_class USING (oid)
        UNION
        SELECT oid, relkind, relreplident FROM pg_class
        WHERE EXISTS (SELECT FROM listed WHERE oid IS NULL) OR statement ~* 'all\s+tables'
        OFFSET 0) c
      WHERE CASE WHEN c.relkind = 'r' AND c.relreplident = 'f' THEN (tailrace.source_identity(c.oid)).need IS NOT NULL END);
  ELSIF tag = 'ALTER TABLE' THEN
    PERFORM tailrace.source_cede(tables, statement);
  END IF;
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    tables := tailrace.source_screen(tables, tag);
  END IF;
  IF tables = '{}' THEN
    RETURN;
  END IF;
  FOR job IN
    SELECT c.oid::regclass AS target, p.oid AS publication, p.pubname, s.keyless = 'IDENTITY_FULL' AS fills, e.published
    FROM pg_class c, tailrace.source_connectors s JOIN pg_publication p ON p.pubname = s.publication,
      LATERAL (SELECT p.oid = ANY (ARRAY(SELECT prpubid FROM pg_publication_rel WHERE prrelid = c.oid)) AS published) e
    WHERE c.oid = ANY (tables) AND c.relkind = 'r' AND c.relpersistence = 'p'
      AND s.managed AND pg_has_role(s.role, p.pubowner, 'USAGE')
      AND (e.published OR c.oid = ANY (created) AND pg_has_role(s.role, c.relowner, 'USAGE') AND (
        SELECT bool_or(s.included = '[]' OR EXISTS (
                 SELECT FROM jsonb_array_elements(s.included) n WHERE l.nspname ~ (n ->> 0) AND l.relname ~ (n ->> 1)))
          AND NOT bool_or(l.nspname = 'tailrace' OR EXISTS (
                 SELECT FROM jsonb_array_elements(s.excluded) n WHERE l.nspname ~ (n ->> 0) AND l.relname ~ (n ->> 1)))
        FROM (
          ${../catalog/lineage}) l
        WHERE l.own))
    ORDER BY fills DESC
  LOOP
    identity := tailrace.source_identity(job.target);
    CONTINUE WHEN job.published AND identity.need IS NULL;
    -- Changing a publication locks it until commit. Behind this lock, nobody waits for that one.
    CONTINUE WHEN NOT job.published AND NOT pg_try_advisory_xact_lock(1953653091, job.publication::int);
    IF identity.need = 'DEFAULT' OR identity.need = 'FULL' AND job.fills THEN
      identity.need := CASE WHEN NOT tailrace.source_try(identity.give) THEN identity.need END;
    END IF;
    IF identity.need IS NULL AND NOT job.published THEN
      PERFORM tailrace.source_try(format('ALTER PUBLICATION %I ADD TABLE ONLY %s /* tailrace */', job.pubname, job.target));
    ELSIF identity.need IS NOT NULL AND job.published THEN
      -- An identity that nobody asked for is better than a muted publication.
      PERFORM tailrace.source_withdraw(job.target, job.pubname, identity.give);
    END IF;
  END LOOP;
  PERFORM tailrace.source_try(i.take_back) FROM pg_class c, tailrace.source_identity(c.oid) i
  WHERE c.oid = ANY (tables) AND c.reloptions IS NOT NULL AND i.take_back IS NOT NULL;
END $$;

DROP FUNCTION IF EXISTS tailrace.source_publish(oid[], oid[]);
