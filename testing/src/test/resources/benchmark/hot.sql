-- Many small transactions on ten rows.

-- @schema
CREATE TABLE counters (id bigint PRIMARY KEY, n bigint NOT NULL, touched timestamptz NOT NULL);

-- @rows
INSERT INTO counters SELECT i, 0, now() FROM generate_series(1, 10) i;

-- @hot 200000
DO $$ BEGIN
  FOR t IN 1..200000 LOOP
    SET LOCAL synchronous_commit = off;
    UPDATE counters SET n = n + 1, touched = now() WHERE id = t % 10 + 1;
    COMMIT;
  END LOOP;
  INSERT INTO counters VALUES (11, 0, now());
END $$;
