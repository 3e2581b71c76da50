-- A table as it is now, for UnreportedChangeCheck. It locks nothing.
SELECT json_build_object(
  'snapshot', pg_current_snapshot()::text,
  'storage', json_build_object('file', c.relfilenode, 'toast', c.reltoastrelid),
  'stamp', (SELECT coalesce(string_agg(xmin::text, ' ' ORDER BY attnum), '') FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
  'status', (
    ${../catalog/publication-status}))
FROM pg_class c WHERE c.oid = ?::oid
