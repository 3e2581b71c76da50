-- Catches a change of type that has no cast of its own, replayed on a parent whose rows must wait.
-- @setup
CREATE TABLE reading (day int, value text) PARTITION BY LIST (day);
CREATE TABLE reading_1 PARTITION OF reading FOR VALUES IN (1);
INSERT INTO reading VALUES (1, '7 kg');
-- @query
ALTER TABLE reading ALTER value TYPE int USING split_part(value, ' ', 1)::int;
CREATE TABLE reading_2 PARTITION OF reading FOR VALUES IN (2);
INSERT INTO reading VALUES (2, 8);
ALTER TABLE reading ADD unit text DEFAULT 'kg';
-- @equal
-- @catalog
-- @query
DROP TABLE reading_1, reading_2;
ALTER TABLE reading ALTER value TYPE boolean USING value > 0;
CREATE TABLE reading_3 PARTITION OF reading FOR VALUES IN (3);
INSERT INTO reading VALUES (3, true);
-- @catalog
-- @query
CREATE TABLE reading_rest PARTITION OF reading DEFAULT PARTITION BY LIST (day);
-- @catalog
-- @query
ALTER TABLE reading ADD luck float8 DEFAULT random();
-- @equal
-- @catalog
