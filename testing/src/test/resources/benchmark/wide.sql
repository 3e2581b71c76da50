-- Rows with a 16 KB value that is stored out of line, and that most updates leave alone.

-- @schema
CREATE TABLE documents (id bigint PRIMARY KEY, version integer NOT NULL, title text NOT NULL, body text NOT NULL);
ALTER TABLE documents ALTER body SET STORAGE EXTERNAL;
CREATE FUNCTION body(seed bigint) RETURNS text LANGUAGE sql
RETURN (SELECT repeat(string_agg(md5(seed || '.' || i), ''), 5) FROM generate_series(1, 100) i);

-- @debezium
-- Without the old row, its sink would write a placeholder over each unchanged value.
ALTER TABLE documents REPLICA IDENTITY FULL;

-- @wide-copy 10000
INSERT INTO documents SELECT i, 0, 'Document ' || i, body(i) FROM generate_series(1, 100000 / 10) i;

-- @wide 20000
DO $$ BEGIN
  FOR t IN 1..100000 / 20 LOOP
    SET LOCAL synchronous_commit = off;
    UPDATE documents SET version = version + 1 WHERE id IN (2 * t - 1, 2 * t);
    UPDATE documents SET body = body(-t) WHERE id = t;
    INSERT INTO documents VALUES (100000 + t, 0, 'New document', body(100000 + t));
    COMMIT;
  END LOOP;
END $$;
