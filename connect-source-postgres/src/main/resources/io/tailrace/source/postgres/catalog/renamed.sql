-- The columns of the relation c that were renamed or dropped after the snapshot. The server spells
-- an expression with today's names, which then mean other columns than those described.
SELECT FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
  AND a.attname::text IS DISTINCT FROM (pg_identify_object_as_address(c.tableoid, c.oid, a.attnum)).object_names[3]
