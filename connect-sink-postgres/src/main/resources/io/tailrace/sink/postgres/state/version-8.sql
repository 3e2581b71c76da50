-- How many rows a snapshot had loaded at two recent times. Its rate is taken from the older.
CREATE TABLE tailrace.snapshot_samples (
  log text,
  id text,
  older_at timestamptz NOT NULL,
  older_rows bigint NOT NULL,
  newer_at timestamptz NOT NULL,
  newer_rows bigint NOT NULL,
  PRIMARY KEY (log, id));

-- The snapshots under way. The log names a chunk before it is loaded, so what the source has read
-- is an upper bound, and the rows that are outstanding are taken to be of the average size.
CREATE VIEW tailrace.snapshot_progress AS
SELECT t.log, t.id, loaded_rows,
  read_fraction IS DISTINCT FROM 1 OR loaded_rows < t.copied_rows AS loading,
  read_fraction * coalesce(loaded_rows::float8 / nullif(t.copied_rows, 0), 1) AS fraction,
  t.copied_rows / nullif(read_fraction, 0) - loaded_rows AS rows_left,
  CASE
    WHEN now() - t.changed_at BETWEEN '1 s' AND '30 s'
      THEN loaded_rows / date_part('epoch', now() - t.changed_at)
    WHEN now() - older_at >= '1 s'
      THEN (loaded_rows - older_rows) / date_part('epoch', now() - older_at) END AS rate,
  newer_at, newer_rows, nullif(s.step, 'loading') AS step, s.pid
FROM tailrace.table_states t
  LEFT JOIN tailrace.snapshots s ON (s.log, s.id) = (t.log, t.id)
  CROSS JOIN LATERAL (
    SELECT greatest(t.copied_rows - coalesce(sum(c.rows), 0), 0)::bigint AS loaded_rows,
      CASE WHEN s.ended THEN 1 ELSE t.copied_fraction END AS read_fraction
    FROM tailrace.snapshot_chunks c WHERE (c.log, c.table_id) = (t.log, t.id)) figures
  -- Not those from before an interruption, nor those of an earlier snapshot.
  LEFT JOIN tailrace.snapshot_samples m ON (m.log, m.id) = (t.log, t.id)
    AND newer_at > now() - interval '1 min' AND older_at >= t.changed_at AND newer_rows <= loaded_rows
WHERE t.phase = 'copying';

-- The sessions of this database that wait for a lock. Any role may read pg_locks. Each call of
-- pg_blocking_pids stops the lock manager for a moment, so it is made for the sinks' sessions alone.
CREATE VIEW tailrace.blocked_sessions AS
SELECT log, pid, bool_or(applies_log) AS applies_log,
  (SELECT 'a lock that process ' || min(holder) || ' holds on the target'
   FROM unnest(pg_blocking_pids(pid)) holder) AS cause
FROM (
  SELECT log, pid, false AS applies_log FROM tailrace.snapshots WHERE pid IS NOT NULL
  UNION ALL
  SELECT log, pid, true
  FROM pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()
    JOIN tailrace.progress p ON (classid::bigint << 32 | objid::bigint) = p.lock
  WHERE locktype = 'advisory' AND granted AND objsubid = 1) sessions
WHERE pid = ANY (ARRAY(SELECT pid FROM pg_locks WHERE NOT granted))
GROUP BY log, pid;

-- By partition, what holds up the chunks beside a log: a partition's first holds up the rest.
CREATE VIEW tailrace.partition_waits AS
SELECT log, jsonb_object_agg(number, cause) FILTER (WHERE cause IS NOT NULL) AS causes
FROM tailrace.progress p,
  -- The planner takes a bare series for 1,000 rows, and would spend seconds compiling the query.
  unnest(ARRAY(SELECT generate_series(1, (SELECT max(partition) FROM tailrace.snapshot_chunks c WHERE c.log = p.log)))) number,
  LATERAL (
    SELECT CASE WHEN tailrace.partition_lock(log, partition) = ANY (ARRAY(
        SELECT classid::bigint << 32 | objid::bigint
        FROM pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()
        WHERE locktype = 'advisory' AND objsubid = 1))
      THEN cause ELSE format('a task of the sink to read partition %s', partition) END AS cause
    FROM tailrace.snapshot_chunks c WHERE (c.log, c.partition, c.state) = (p.log, number, 'named')
    ORDER BY id LIMIT 1) first
GROUP BY log;

-- Whatever can be large is looked up by key for each table: these tables fill within seconds, and
-- without statistics a join of two takes quadratic time. Each join has at most one row for a table,
-- so a query of the states alone leaves them out.
CREATE OR REPLACE VIEW tailrace.table_status AS
SELECT t.log, t.name, t.position,
  CASE WHEN m.id IS NOT NULL THEN 'broken' WHEN phase = 'frozen' THEN 'waiting' ELSE phase END AS state,
  coalesce(loaded_rows, copied_rows) AS copied_rows,
  changed_at,
  (SELECT count(*) FROM tailrace.dead_letters d WHERE d.log = t.log AND d.table_id = t.id) AS dead_letters,
  CASE phase WHEN 'broken'
    THEN coalesce(t.cause, 'Some of its changes are missing. `tailrace resync` copies it again.')
    ELSE m.cause END AS cause,
  trunc((100 * fraction)::numeric, 1) AS percent,
  CASE WHEN loading THEN round(rate)::bigint END AS rows_per_second,
  CASE WHEN loading AND rows_left < rate * 1e9 AND rate > 0
    THEN ceil(rows_left / rate) * interval '1 s' END AS time_left,
  step,
  CASE WHEN phase IN ('copying', 'frozen') THEN coalesce(
    own.cause,
    shared.cause,
    (SELECT min(held.causes ->> partition::text) FROM tailrace.snapshot_chunks c
     WHERE (c.log, c.table_id, c.state) = (t.log, t.id, 'named') AND held.causes IS NOT NULL),
    (SELECT cause FROM tailrace.snapshot_waits w WHERE (w.log, w.id) = (t.log, t.id))) END AS waiting_for
FROM (
    SELECT log, id, name, phase, position, copied_rows, changed_at, cause FROM tailrace.table_states
    UNION ALL
    SELECT log, id, name, 'frozen', NULL, 0, NULL, NULL FROM tailrace.snapshot_waits w
    WHERE (SELECT phase FROM tailrace.table_states t WHERE (t.log, t.id) = (w.log, w.id)) IS NULL) t
  LEFT JOIN tailrace.missing_tables m ON (m.log, m.id) = (t.log, t.id) AND phase = 'live'
  LEFT JOIN LATERAL (
    SELECT DISTINCT ON (log, id) * FROM tailrace.snapshot_progress
    WHERE (log, id) = (t.log, t.id) AND t.phase = 'copying') p ON (p.log, p.id) = (t.log, t.id)
  LEFT JOIN tailrace.blocked_sessions own ON (own.log, own.pid) = (p.log, p.pid)
  LEFT JOIN (SELECT log, min(cause) AS cause FROM tailrace.blocked_sessions WHERE applies_log GROUP BY log) shared
    ON shared.log = t.log AND phase = 'copying'
  LEFT JOIN tailrace.partition_waits held ON held.log = t.log;
