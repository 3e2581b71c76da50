-- The server makes up the names of array types, by the order in which their elements came.
-- @setup
CREATE TYPE nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnb AS ENUM ('b');
CREATE TYPE nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnna AS ENUM ('a');
CREATE TYPE e AS ENUM ('e');
CREATE DOMAIN _e AS e[];
CREATE TYPE __e AS (v _e);
CREATE TYPE c AS (n int);
CREATE TYPE _c AS RANGE (subtype = c, multirange_type_name = many);
CREATE TABLE r (id int PRIMARY KEY);
CREATE TABLE _r (
  a nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnna[],
  b nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnb[],
  e e[], d _e, dd _e[], c __e[], s _c, m many[], r r[]);
INSERT INTO _r VALUES ('{a}', '{b}', '{e}', '{e}', '{"{e}"}', '{"({e})"}', 'empty', '{"{}"}', '{(1)}');
-- @query
CREATE TYPE later AS ENUM ('l');
CREATE TABLE uses (id int PRIMARY KEY, l later[]);
-- @query
CREATE TYPE _later AS ENUM ('u');
ALTER TABLE uses ADD u _later, ADD uu _later[];
INSERT INTO uses VALUES (1, '{l}', 'u', '{u}');
-- @query
ALTER TYPE _later RENAME TO _uses;
CREATE SCHEMA elsewhere;
ALTER TYPE later SET SCHEMA elsewhere;
-- @query
CREATE TYPE span AS RANGE (subtype = int);
ALTER TABLE uses ADD m span_multirange;
-- @query
ALTER TYPE span RENAME TO stretch;
-- @query
ALTER TABLE uses ADD mm span_multirange[];
INSERT INTO uses VALUES (2, '{l}', 'u', '{u}', '{[1,2)}', '{"{}"}');
-- @query
ALTER TYPE span_multirange RENAME TO stretches;
-- @query
ALTER TABLE uses ADD n stretches;
INSERT INTO uses (id, n) VALUES (3, '{[3,4)}');
-- @query
ALTER TYPE stretch SET SCHEMA elsewhere;
ALTER TYPE stretches SET SCHEMA elsewhere;
-- @query
CREATE TABLE moved AS SELECT '{[5,6)}'::elsewhere.stretches AS m;
-- @catalog
