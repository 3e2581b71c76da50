-- Expected: a table with a column of a view's row type is mirrored.
-- @setup
CREATE VIEW brief AS SELECT 1 AS a, 'x'::text AS b;
-- @query
CREATE TABLE report (id int PRIMARY KEY, line brief);
INSERT INTO report VALUES (1, (1, 'x'));
