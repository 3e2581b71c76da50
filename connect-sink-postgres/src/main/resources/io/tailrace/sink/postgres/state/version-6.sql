ALTER TABLE tailrace.table_states ADD snapshot jsonb;

-- One row for each staging table, but for those that the first release made and that have not ended.
CREATE TABLE tailrace.snapshots (
  log text,
  id text,
  -- Only the queued changes after it count.
  position text,
  resumable boolean NOT NULL,
  resumed boolean NOT NULL,
  ended boolean NOT NULL,
  -- The staging table has held a state of the source, and stays at the end of a source transaction.
  exact boolean NOT NULL,
  -- The table that has been given the staged rows, and takes the rest of the queue itself.
  filled regclass,
  -- For operators: what is being done, and a session other than the log's that does it.
  step text NOT NULL,
  pid int,
  PRIMARY KEY (log, id));

-- The rows of a staging table that were kept of several with one key. Its queue must replace them.
CREATE TABLE tailrace.snapshot_duplicates (
  log text,
  id text,
  place tid,
  version xid NOT NULL,
  PRIMARY KEY (log, id, place));

-- The tables whose snapshots are held up on the source. A cause completes "Waiting for ...".
CREATE TABLE tailrace.snapshot_waits (
  log text,
  id text,
  name text NOT NULL,
  cause text NOT NULL,
  PRIMARY KEY (log, id));

-- The changes of a table whose snapshot is under way, as slices of lines of the log.
CREATE TABLE tailrace.queued_changes (
  log text,
  table_id text,
  id bigint GENERATED ALWAYS AS IDENTITY,
  -- What the table's previous slice has left unfinished: nothing, a transaction or an entry.
  continues text NOT NULL,
  -- The length of the text.
  size int NOT NULL,
  entries bytea NOT NULL,
  PRIMARY KEY (log, table_id, id));
ALTER TABLE tailrace.queued_changes ALTER entries SET STORAGE EXTERNAL;
