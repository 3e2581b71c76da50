-- Catches objects that trade names and schemas between two looks at the catalog, without triggers.
-- @source connection.user=swapping_owner
-- @setup
CREATE ROLE swapping_owner LOGIN REPLICATION IN ROLE postgres;
CREATE SCHEMA blue; CREATE SCHEMA green; CREATE SCHEMA aside;
CREATE TABLE blue.price (id serial PRIMARY KEY, amount int UNIQUE);
CREATE TABLE green.price (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, amount int UNIQUE);
INSERT INTO blue.price (amount) VALUES (1); INSERT INTO green.price (amount) VALUES (2);
CREATE TYPE a AS ENUM ('a'); CREATE SEQUENCE b; CREATE INDEX c ON scenario_end (id); CREATE TYPE d AS (n int);
-- @query
ALTER TABLE blue.price SET SCHEMA aside; ALTER TABLE green.price SET SCHEMA blue; ALTER TABLE aside.price SET SCHEMA green;
ALTER TYPE a RENAME TO spare; ALTER SEQUENCE b RENAME TO a; ALTER INDEX c RENAME TO b; ALTER TYPE d RENAME TO c; ALTER TYPE spare RENAME TO d;
INSERT INTO blue.price (amount) VALUES (3);
-- @catalog
