-- Expected: ALTER TYPE ... CASCADE reaches a typed table and its child.
-- @setup
CREATE TYPE animal_t AS (id int, name text);
CREATE TABLE animal OF animal_t;
CREATE TABLE dog () INHERITS (animal);
INSERT INTO dog VALUES (1, 'Rex');
-- @query
ALTER TYPE animal_t ALTER ATTRIBUTE name TYPE varchar CASCADE;
