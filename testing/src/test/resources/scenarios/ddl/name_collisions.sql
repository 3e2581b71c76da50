-- Catches names that live side by side on the source, and collide on the way to the target.
-- @setup
CREATE SCHEMA far;
CREATE TYPE mood AS ENUM ('calm');
CREATE DOMAIN ticket AS bigint;
CREATE DOMAIN badge AS int;
CREATE TYPE _mood AS ENUM ('not an array');
CREATE SEQUENCE counter;
CREATE TABLE visit (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mood mood, other _mood, ticket ticket DEFAULT nextval('counter')::ticket);
ALTER SEQUENCE counter RENAME TO ticket;
ALTER SEQUENCE visit_id_seq RENAME TO badge;
CREATE INDEX mood ON visit (mood);
INSERT INTO visit (mood, other) VALUES ('calm', 'not an array');
-- The array of far.item is __item here, and _item on a target that never had the table _item.
CREATE TABLE far._item (); CREATE TABLE far.item (id int); DROP TABLE far._item;
CREATE TABLE _item (id int);
CREATE TYPE span AS RANGE (subtype = int, multirange_type_name = far.spans);
CREATE TABLE slot (id int PRIMARY KEY, free far.spans);
INSERT INTO slot VALUES (1, '{[1,3)}');
-- @catalog
-- @query
ALTER TABLE _item SET SCHEMA far;
CREATE DOMAIN _visit AS int;
CREATE TYPE _slot AS (n int);
ALTER TABLE visit ADD a _visit DEFAULT 1, ADD b _slot, ADD n serial;
CREATE TYPE level AS ENUM ('low');
ALTER SEQUENCE visit_n_seq RENAME TO level;
CREATE SEQUENCE early; CREATE TYPE early AS ENUM ('bird');
CREATE SEQUENCE far.span; ALTER SEQUENCE far.span SET SCHEMA public;
ALTER TYPE far.spans RENAME TO gaps;
CREATE TABLE far.spans (gap far.gaps, more far.gaps[]);
ALTER TYPE span SET SCHEMA far;
ALTER TYPE far.gaps SET SCHEMA public;
ALTER TABLE slot ADD taken gaps DEFAULT '{[5,7)}';
INSERT INTO far.spans VALUES ('{[1,2)}');
-- @catalog
-- @query
ALTER DOMAIN ticket RENAME TO pass;
ALTER TABLE visit ALTER ticket TYPE pass USING ticket + 1;
ALTER TABLE visit SET SCHEMA far;
DROP TYPE far.span CASCADE;
-- @catalog
