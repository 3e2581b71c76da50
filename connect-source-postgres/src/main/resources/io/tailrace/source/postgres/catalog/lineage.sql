-- The table c and its ancestors, nearest first. Its partition ancestors are "own": they name it too.
WITH RECURSIVE up(oid, depth) AS (
  SELECT c.oid, 0
  UNION ALL
  SELECT h.inhparent, up.depth + 1 FROM up JOIN pg_inherits h ON h.inhrelid = up.oid)
SELECT k.oid, k.relnamespace, k.relname, k.relpersistence = 'p' AND k.relkind <> 'f' AS logged, up.depth,
  (SELECT nspname FROM pg_namespace WHERE oid = k.relnamespace), up.depth = 0 OR k.relkind = 'p' AS own
FROM up JOIN pg_class k ON k.oid = up.oid
