-- Catches old rows that a NOT VALID check refuses when they are updated or copied again.
-- @sink ddl.mode=all
-- @setup
CREATE DOMAIN percent AS int;
CREATE TABLE stock (id int PRIMARY KEY, count int);
CREATE TABLE discount (id int PRIMARY KEY, rate percent, note text);
INSERT INTO stock VALUES (1, -1);
INSERT INTO discount VALUES (1, 150);
ALTER TABLE stock ADD CONSTRAINT counted CHECK (count >= 0) NOT VALID;
ALTER DOMAIN percent ADD CHECK (VALUE <= 100) NOT VALID;
-- @differs percent_check
-- @query
ALTER TABLE stock ADD token uuid DEFAULT gen_random_uuid();
-- @equal
-- @same
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'counted';
-- @query
UPDATE discount SET note = 'too generous';
-- @equal
-- @query
UPDATE discount SET rate = 100;
ALTER DOMAIN percent VALIDATE CONSTRAINT percent_check;
-- @differs
-- @catalog
