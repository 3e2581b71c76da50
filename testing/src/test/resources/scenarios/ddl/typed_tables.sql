-- Catches a change of a type that misses its typed tables, or what lies below or points to them.
-- @sink ddl.mode=all
-- @setup
CREATE TYPE part_t AS (id int, name text, spare int);
CREATE TABLE part OF part_t (PRIMARY KEY (id));
CREATE TABLE bolt (size int) INHERITS (part);
CREATE TABLE stud (name text) INHERITS (bolt);
CREATE TABLE stock OF part_t PARTITION BY LIST (spare);
CREATE TABLE stock_low PARTITION OF stock DEFAULT PARTITION BY HASH (spare);
CREATE TABLE stock_low_0 PARTITION OF stock_low FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE late (id int, name text, spare int);
CREATE TABLE later () INHERITS (late);
CREATE TABLE used (part int REFERENCES part);
INSERT INTO part VALUES (1, 'part'); INSERT INTO bolt VALUES (2, 'bolt'); INSERT INTO stud VALUES (3, 'stud');
INSERT INTO stock VALUES (4, 'stock'); INSERT INTO later VALUES (5, 'later'); INSERT INTO used VALUES (1);
-- @query
ALTER TABLE late OF part_t;
ALTER TYPE part_t ADD ATTRIBUTE weight numeric CASCADE, ADD ATTRIBUTE colour text CASCADE;
INSERT INTO stud (id, weight) VALUES (6, 1.5); INSERT INTO stock (id, weight) VALUES (7, 2.5); UPDATE later SET weight = 3.5;
ALTER TYPE part_t RENAME ATTRIBUTE name TO title CASCADE;
UPDATE part SET title = upper(title); UPDATE stock SET title = upper(title);
ALTER TYPE part_t ALTER ATTRIBUTE id TYPE bigint CASCADE;
INSERT INTO stud (id) VALUES (5000000000); INSERT INTO stock (id) VALUES (5000000000);
-- @catalog
-- @query
ALTER TABLE late NOT OF;
ALTER TYPE part_t DROP ATTRIBUTE colour CASCADE, ALTER ATTRIBUTE weight TYPE text CASCADE;
UPDATE part SET weight = weight || ' kg'; UPDATE stock SET weight = weight || ' kg';
-- @equal
-- @query
ALTER TYPE part_t DROP ATTRIBUTE title CASCADE;
INSERT INTO stud (id, title) VALUES (8, 'its own');
-- @catalog
