-- Catches an index of a partition's partition that is lost when the key between them makes way for
-- the root's unique index.
-- @setup
CREATE TABLE root (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE branch PARTITION OF root FOR VALUES FROM (0) TO (99) PARTITION BY RANGE (id);
CREATE TABLE leaf PARTITION OF branch DEFAULT;
CREATE UNIQUE INDEX wide ON root (id) INCLUDE (id) WITH (fillfactor = 82);
CREATE UNIQUE INDEX own ON leaf (id);
INSERT INTO root VALUES (1);
-- @catalog
