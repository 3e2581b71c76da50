-- The objects of kinds that are never carried, as UncarriedFinder.Found reads them. The tables
-- that the inventory has are not among them. It locks nothing.
WITH objects(class, oid, kind, namespace, name, relation) AS (
  SELECT tableoid, oid, 'aggregate', pronamespace, proname::text, NULL::oid FROM pg_proc WHERE oid >= 16384 AND prokind = 'a'
  UNION ALL SELECT tableoid, oid, 'operator', oprnamespace, oprname, NULL FROM pg_operator WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'operator class', opcnamespace, opcname, NULL FROM pg_opclass WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'conversion', connamespace, conname, NULL FROM pg_conversion WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'text search configuration', cfgnamespace, cfgname, NULL FROM pg_ts_config WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'text search dictionary', dictnamespace, dictname, NULL FROM pg_ts_dict WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'base type', typnamespace, typname, NULL FROM pg_type WHERE oid >= 16384 AND typtype = 'b' AND typarray <> 0
  UNION ALL
  -- A cast has no name, and goes by the later of its two types.
  SELECT k.tableoid, k.oid, 'cast', t.typnamespace, t.typname, NULL
  FROM pg_cast k JOIN pg_type t ON t.oid = greatest(castsource, casttarget) WHERE k.oid >= 16384
  UNION ALL
  SELECT tableoid, oid, 'rule', NULL, rulename, ev_class FROM pg_rewrite WHERE oid >= 16384 AND rulename <> '_RETURN'
  UNION ALL SELECT tableoid, oid, 'statistics', NULL, stxname, stxrelid FROM pg_statistic_ext
  UNION ALL
  -- A false user_catalog_table is the mark that identity.sql leaves.
  SELECT c.tableoid, c.oid, 'storage option', NULL, option_name, c.oid FROM pg_class c, pg_options_to_table(reloptions)
  WHERE c.oid >= 16384 AND relkind = 'r' AND reloptions IS NOT NULL
    AND CASE option_name WHEN 'user_catalog_table' THEN option_value::boolean ELSE true END
  UNION ALL SELECT tableoid, oid, 'tablespace', NULL, spcname, NULL FROM pg_tablespace t
  WHERE oid >= 16384 AND EXISTS (SELECT FROM pg_class WHERE reltablespace = t.oid)
  UNION ALL SELECT tableoid, oid, 'foreign server', NULL, srvname, NULL FROM pg_foreign_server
  UNION ALL SELECT tableoid, oid, 'event trigger', NULL, evtname, NULL FROM pg_event_trigger WHERE evtname !~ '^tailrace_')
SELECT json_build_object('id', CASE WHEN o.class = 'pg_proc'::regclass THEN 'f' || o.oid END, 'kind', o.kind,
  'schema', n.nspname, 'name', o.name, 'relation', o.relation::text,
  'columns', ARRAY(
    SELECT attname FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
    WHERE classid = o.class AND objid = o.oid AND refobjid = o.relation),
  'reason', 'no ddl.mode carries objects of this kind')
FROM objects o LEFT JOIN pg_namespace n ON n.oid = o.namespace
WHERE coalesce(n.nspname, '') !~ '^pg_(toast_)?temp_'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = o.class AND objid = o.oid AND deptype = 'i')
  AND NOT EXISTS (SELECT FROM pg_depend x WHERE x.classid = o.class AND x.objid = o.oid AND
    ${../../catalog/member})
UNION ALL
-- An extension's tables may hold users' rows, and pg_dump would carry those.
SELECT json_build_object('kind', 'table', 'schema', n.nspname, 'name', c.relname, 'columns', '{}'::text[],
  'reason', 'it belongs to the extension ' || e.extname || ', so the rows that users have put in it are not carried')
FROM pg_extension e JOIN pg_depend d ON d.refclassid = e.tableoid AND d.refobjid = e.oid AND d.deptype = 'e'
  JOIN pg_class c ON c.tableoid = d.classid AND c.oid = d.objid AND c.relkind IN ('r', 'p')
  JOIN pg_namespace n ON n.oid = c.relnamespace
UNION ALL
-- columns.sql does not count it as NOT NULL.
SELECT json_build_object('kind', 'constraint', 'name', conname, 'relation', conrelid::text, 'columns', ARRAY[attname],
  'reason', 'until it is validated, it might refuse rows that the source has')
FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
WHERE contype = 'n' AND NOT convalidated AND conislocal
UNION ALL
SELECT json_build_object('kind', 'large objects', 'name', 'pg_catalog.pg_largeobject', 'columns', '{}'::text[],
  'reason', 'PostgreSQL does not stream large objects')
WHERE EXISTS (SELECT FROM pg_largeobject_metadata)
