-- Catches a parent's new column that overtakes one for which its child waits for a copy.
-- @setup
CREATE TABLE top (id int);
CREATE TABLE middle () INHERITS (top);
CREATE TABLE bottom () INHERITS (middle);
INSERT INTO top VALUES (1);
INSERT INTO middle VALUES (2);
INSERT INTO bottom VALUES (3);
-- @query
ALTER TABLE bottom ADD own float8 DEFAULT random();
ALTER TABLE top ADD inherited int DEFAULT 7;
-- @equal
-- @same
SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'bottom'::regclass AND attnum > 0;
