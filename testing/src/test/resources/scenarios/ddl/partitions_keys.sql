-- Catches keys and indexes of partitions that are not the plain image of their parent's.
-- @setup
CREATE TABLE reading (id int NOT NULL, n int) PARTITION BY RANGE (id);
CREATE TABLE reading_1 PARTITION OF reading FOR VALUES FROM (0) TO (10);
INSERT INTO reading VALUES (1, 1);
-- @query
CREATE UNIQUE INDEX reading_id ON reading (id);
ALTER TABLE reading ADD PRIMARY KEY (id);
-- @query
CREATE TABLE reading_2 PARTITION OF reading FOR VALUES FROM (10) TO (20);
INSERT INTO reading VALUES (11, 2);
-- @equal
-- @catalog
-- @query
ALTER TABLE reading_1 RENAME CONSTRAINT reading_1_pkey TO first_key;
ALTER TABLE reading DROP CONSTRAINT reading_pkey, ADD PRIMARY KEY (id);
-- @catalog
-- @query
ALTER TABLE reading_1 ADD UNIQUE USING INDEX reading_1_id_idx;
DROP INDEX reading_id CASCADE;
UPDATE reading SET n = n + 1;
-- @equal
-- @catalog
-- @query
CREATE INDEX first ON reading (n);
CREATE INDEX second ON reading (n) WITH (fillfactor = 50);
CREATE UNIQUE INDEX plain ON reading (id, n);
ALTER TABLE reading ADD UNIQUE (id, n);
CREATE TABLE reading_3 (LIKE reading);
CREATE INDEX z ON reading_3 (n);
CREATE INDEX y ON reading_3 (n);
-- @query
REINDEX INDEX CONCURRENTLY z;
-- @query
ALTER TABLE reading ATTACH PARTITION reading_3 FOR VALUES FROM (20) TO (30);
-- @equal
-- @query
DROP INDEX first;
