-- Catches the checks and foreign keys that a partition keeps from its parent, if they are renamed or
-- dropped while it waits for a copy.
-- @sink ddl.mode=all
-- @setup
CREATE TABLE team (id int PRIMARY KEY);
CREATE TABLE whole (
  id int CONSTRAINT renamed CHECK (id > 0) CONSTRAINT dropped CHECK (id < 9) CONSTRAINT kept CHECK (id <> 5),
  team int CONSTRAINT refers REFERENCES team) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF whole DEFAULT;
INSERT INTO whole VALUES (1, NULL);
-- @catalog
-- @query
ALTER TABLE whole ADD noise float8 DEFAULT random();
ALTER TABLE whole DETACH PARTITION part;
ALTER TABLE part RENAME CONSTRAINT renamed TO positive;
ALTER TABLE part DROP CONSTRAINT dropped, DROP CONSTRAINT refers;
INSERT INTO part VALUES (10, 404);
-- @catalog
