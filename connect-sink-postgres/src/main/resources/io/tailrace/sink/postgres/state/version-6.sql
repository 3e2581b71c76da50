-- The changes of a table that wait while another session works on its snapshot, as lines of the log.
-- They are bytes, since the database's encoding may lack some of their characters.
CREATE TABLE tailrace.queued_changes (
  log text,
  table_id text,
  id bigint GENERATED ALWAYS AS IDENTITY,
  entries bytea NOT NULL,
  PRIMARY KEY (log, table_id, id));
