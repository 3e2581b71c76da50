ALTER TABLE tailrace.table_states ADD cause text;

-- The tables that a log has put on the target, and that are no longer there under their names.
CREATE VIEW tailrace.missing_tables AS
SELECT log, id,
  format('The table %s.%s was dropped or renamed on the target. %s', schema_name, name,
    CASE settings ->> 'ddl.mode' WHEN 'none' THEN 'Create it, and run `tailrace resync` for it.'
      ELSE '`tailrace resync` makes it anew.' END) AS cause
FROM tailrace.objects o LEFT JOIN tailrace.progress USING (log)
WHERE kind = 'table' AND NOT EXISTS (
  SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname = o.schema_name::name AND relname = o.name::name AND relkind IN ('r', 'p'));

CREATE OR REPLACE VIEW tailrace.table_status AS
SELECT t.log, name, position,
  CASE WHEN m.id IS NOT NULL THEN 'broken' WHEN phase = 'frozen' THEN 'waiting' ELSE phase END AS state,
  copied_rows,
  changed_at,
  (SELECT count(*) FROM tailrace.dead_letters d WHERE d.log = t.log AND d.table_id = t.id) AS dead_letters,
  CASE phase WHEN 'broken'
    THEN coalesce(t.cause, 'Some of its changes are missing. `tailrace resync` copies it again.')
    ELSE m.cause END AS cause
FROM tailrace.table_states t
  LEFT JOIN tailrace.missing_tables m ON (m.log, m.id) = (t.log, t.id) AND phase = 'live';

CREATE OR REPLACE VIEW tailrace.status AS
SELECT log,
  EXISTS (
    SELECT FROM pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()
    WHERE locktype = 'advisory' AND granted AND objsubid = 1
      AND (classid::bigint << 32 | objid::bigint) = p.lock) AS connected,
  progress #>> '{history,lineage}' AS lineage,
  progress #>> '{history,position}' AS position,
  source_time,
  now() - source_time AS lag,
  applied_at,
  (progress ->> 'nextOffset')::bigint AS next_offset,
  tables.*,
  (SELECT count(*) FROM tailrace.dead_letters d WHERE d.log = p.log) AS dead_letters,
  progress ->> 'gap' AS gap,
  settings
FROM tailrace.progress p,
  to_timestamp(nullif(progress #>> '{history,micros}', '0')::bigint / 1e6) source_time,
  LATERAL (
    SELECT count(*) FILTER (WHERE state = 'live') AS live_tables,
      count(*) FILTER (WHERE state = 'copying') AS copying_tables,
      count(*) FILTER (WHERE state = 'waiting') AS waiting_tables,
      count(*) FILTER (WHERE state = 'broken') AS broken_tables
    FROM tailrace.table_status t WHERE t.log = p.log) tables;

-- The oid that stands in a log's rows for each object that a value of regclass or its kin has named.
CREATE TABLE tailrace.named_objects (
  log text,
  catalog text,
  id text,
  variant text,
  stored oid NOT NULL,
  state text NOT NULL,
  -- This table's own oid when the row was written. It differs in a restored dump.
  home oid NOT NULL,
  PRIMARY KEY (log, catalog, id, variant));
CREATE INDEX ON tailrace.named_objects (log, catalog, stored);
CREATE INDEX ON tailrace.named_objects (log) WHERE state <> 'gone';

ALTER TABLE tailrace.dead_letters
  -- Of a command: what a retry has to know, in JSON that may spell a NUL.
  ADD pending text,
  -- Of a column's change: rows have gone to its table since.
  ADD written boolean NOT NULL DEFAULT false,
  -- An operator sets this, and the sink takes it back once it has tried again.
  ADD retry boolean NOT NULL DEFAULT false;
CREATE INDEX ON tailrace.dead_letters (log) WHERE operation = 'ddl';
CREATE INDEX ON tailrace.dead_letters (log) WHERE retry;
