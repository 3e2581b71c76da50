-- Catches a change of type that PostgreSQL 18 refuses where partitions have a NOT NULL of their own.
-- @sink ddl.mode=all
-- @setup
CREATE TABLE reading (day int PRIMARY KEY) PARTITION BY LIST (day);
CREATE TABLE reading_1 PARTITION OF reading FOR VALUES IN (1);
CREATE TABLE reading_rest PARTITION OF reading DEFAULT PARTITION BY LIST (day);
CREATE TABLE reading_2 PARTITION OF reading_rest FOR VALUES IN (2);
CREATE TABLE remark (day int PRIMARY KEY REFERENCES reading);
INSERT INTO reading VALUES (1), (2);
INSERT INTO remark VALUES (1), (2);
-- @query
ALTER TABLE reading ADD amount int NOT NULL DEFAULT 7;
-- @equal
-- @query
ALTER TABLE reading ALTER amount TYPE bigint;
UPDATE reading SET amount = 5000000000 WHERE day = 2;
-- @equal
-- @catalog
