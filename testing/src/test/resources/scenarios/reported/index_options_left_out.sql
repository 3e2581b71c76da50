-- Expected: keys and indexes that have WITH (...) options are carried.
-- @setup
CREATE TABLE passage (id int PRIMARY KEY WITH (fillfactor = 80), code text);
CREATE UNIQUE INDEX passage_code ON passage (code) WITH (fillfactor = 80);
-- @same
SELECT string_agg(indexname, ' ' ORDER BY indexname) FROM pg_indexes WHERE tablename = 'passage';
