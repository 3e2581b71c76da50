-- Catches a partition's key that keeps its name or options through its parent's new key, an index
-- with its twin's options, and a composite type that changes while a table that has given it up is
-- being copied.
-- @sink ddl.mode=all
-- @setup
CREATE TABLE whole (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF whole DEFAULT;
ALTER INDEX part_pkey SET (fillfactor = 44);
ALTER INDEX part_pkey RENAME TO renamed;
CREATE TABLE refers (id int REFERENCES part);
CREATE INDEX older ON part (id) WITH (fillfactor = 46);
CREATE INDEX younger ON part (id);
CREATE INDEX above ON ONLY whole (id);
ALTER INDEX above ATTACH PARTITION younger;
CREATE TYPE pair AS (a int, b int);
CREATE TABLE holder (id int PRIMARY KEY, p pair);
INSERT INTO holder VALUES (1, (2, 3));
-- @query
ALTER TABLE whole DROP CONSTRAINT whole_pkey CASCADE, ADD PRIMARY KEY (id);
ALTER TABLE holder ALTER p TYPE text;
ALTER TYPE pair ALTER ATTRIBUTE a TYPE bigint;
-- @catalog
