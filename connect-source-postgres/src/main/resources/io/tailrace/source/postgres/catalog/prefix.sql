-- The letters that make an oid of the catalog d.class an id. Null for what is not described.
CASE d.class
  WHEN 'pg_class'::regclass THEN ''
  WHEN 'pg_namespace'::regclass THEN 'n'
  WHEN 'pg_extension'::regclass THEN 'e'
  WHEN 'pg_collation'::regclass THEN 'o'
  WHEN 'pg_type'::regclass THEN 't'
  WHEN 'pg_proc'::regclass THEN 'f'
  WHEN 'pg_constraint'::regclass THEN 'c'
  WHEN 'pg_trigger'::regclass THEN 'g'
  WHEN 'pg_policy'::regclass THEN 'p'
END
