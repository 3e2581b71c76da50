-- How much of the table the source had read with its last chunk, from 0 to 1.
ALTER TABLE tailrace.table_states ADD copied_fraction float8;

-- The entries of a log whose rows another session has loaded ahead of the log's commit.
CREATE TABLE tailrace.loaded_entries (
  log text,
  key text,
  table_id text NOT NULL,
  PRIMARY KEY (log, key));

-- The chunks beside a log that it has named. Each is deleted in the transaction that loads it.
CREATE TABLE tailrace.snapshot_chunks (
  log text,
  run text,
  id bigint GENERATED ALWAYS AS IDENTITY,
  table_id text NOT NULL,
  snapshot text NOT NULL,
  rows bigint NOT NULL,
  partition int NOT NULL,
  first_offset bigint NOT NULL,
  last_offset bigint NOT NULL,
  -- Where its rows go, as JSON. Null if they are to be parked, as only the log's session can load them.
  staging text,
  state text NOT NULL DEFAULT 'named' CHECK (state IN ('named', 'parked', 'lost')),
  -- Why it is lost, or what it waits for.
  cause text,
  PRIMARY KEY (log, run));
CREATE INDEX ON tailrace.snapshot_chunks (log, table_id, state);
CREATE INDEX ON tailrace.snapshot_chunks (log, partition, state, id);

-- The rows of parked chunks. They are bytes, since the database's encoding may lack some characters.
CREATE TABLE tailrace.parked_rows (
  log text,
  run text,
  part int,
  layout bytea NOT NULL,
  lines bytea NOT NULL,
  PRIMARY KEY (log, run, part));
ALTER TABLE tailrace.parked_rows ALTER lines SET STORAGE EXTERNAL;

-- The advisory lock that a task shares for as long as it has a partition.
CREATE FUNCTION tailrace.partition_lock(log text, partition int) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN hashtextextended('tailrace partition ' || log, partition);
-- Whoever reads table_status runs it, and the role's default privileges may withhold that.
GRANT EXECUTE ON FUNCTION tailrace.partition_lock TO PUBLIC;
