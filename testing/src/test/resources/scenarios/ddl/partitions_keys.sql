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
