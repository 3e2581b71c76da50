CREATE TABLE tailrace.sink_version (version int NOT NULL);

-- One row per log, written in every transaction that writes its rows.
CREATE TABLE tailrace.progress (
  log text PRIMARY KEY,
  writer uuid NOT NULL,
  -- The key of the advisory lock that the writer's session holds.
  lock bigint NOT NULL,
  -- The settings that shape the copy, as they were typed.
  settings jsonb NOT NULL,
  progress jsonb,
  applied_at timestamptz,
  -- The offset of the record that last stopped the task, and those an operator has moved past.
  unreadable bigint,
  skipped bigint[] NOT NULL DEFAULT '{}');

-- Every run that was followed, so that a log can be read again from any offset.
CREATE TABLE tailrace.runs (log text, run text, PRIMARY KEY (log, run));

-- One row per partition in Debezium's format, written in every transaction that writes its rows.
CREATE TABLE tailrace.event_offsets (
  connector text,
  topic text,
  partition int,
  next_offset bigint NOT NULL DEFAULT 0,
  -- Kafka's timestamps of the newest record before that offset, and of the last truncate.
  newest bigint NOT NULL DEFAULT 0,
  truncated bigint,
  PRIMARY KEY (connector, topic, partition));

CREATE TABLE tailrace.table_states (
  log text,
  id text,
  name text NOT NULL,
  phase text NOT NULL,
  position text,
  copied_rows bigint NOT NULL,
  changed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (log, id));

CREATE TABLE tailrace.dead_letters (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  log text NOT NULL,
  quarantined_at timestamptz NOT NULL DEFAULT now(),
  object text NOT NULL,
  table_id text,
  operation text NOT NULL,
  position text,
  key text,
  columns text[],
  -- Rows are lines of COPY text, in which \U stands for a value that the source did not send.
  "row" text,
  old_row text,
  statement text,
  sqlstate text,
  cause text NOT NULL,
  -- The row was meant for a copy that has not ended yet.
  in_copy boolean NOT NULL DEFAULT false);
CREATE INDEX ON tailrace.dead_letters (log, table_id);

CREATE VIEW tailrace.table_status AS
SELECT log, name, position,
  CASE phase WHEN 'frozen' THEN 'waiting' ELSE phase END AS state,
  copied_rows,
  changed_at,
  (SELECT count(*) FROM tailrace.dead_letters d WHERE d.log = t.log AND d.table_id = t.id) AS dead_letters
FROM tailrace.table_states t;

CREATE VIEW tailrace.status AS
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
    SELECT count(*) FILTER (WHERE phase = 'live') AS live_tables,
      count(*) FILTER (WHERE phase = 'copying') AS copying_tables,
      count(*) FILTER (WHERE phase = 'frozen') AS waiting_tables,
      count(*) FILTER (WHERE phase = 'broken') AS broken_tables
    FROM tailrace.table_states t WHERE t.log = p.log) tables;

-- What each log wants of each object of the schema, and what the target has of it.
CREATE TABLE tailrace.objects (
  log text, id text, format int NOT NULL, kind text, schema_name text, name text,
  state text NOT NULL, PRIMARY KEY (log, id));
CREATE INDEX objects_names ON tailrace.objects (schema_name, name) WHERE schema_name IS NOT NULL;
