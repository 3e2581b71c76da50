-- The replica identity that the table c must be given before it is published, or its application's
-- updates would fail or reach the stream unidentified. Null if it is fine, NONE if none would do.
SELECT CASE
    WHEN c.relreplident = 'f' AND NOT v.virtual THEN NULL
    WHEN k.identified THEN NULL
    WHEN NOT v.virtual THEN 'FULL'
    WHEN k.keyed THEN 'DEFAULT'
    ELSE 'NONE'
  END
FROM (SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v') AS virtual) v,
  (SELECT bool_or(i.indisprimary) AS keyed,
     bool_or(CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END) AS identified
   FROM pg_index i
   WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
     AND NOT EXISTS (SELECT FROM pg_attribute
                     WHERE attrelid = c.oid AND attgenerated <> '' AND attnum = ANY (i.indkey))) k
