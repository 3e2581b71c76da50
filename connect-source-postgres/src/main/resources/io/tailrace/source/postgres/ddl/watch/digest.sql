-- A number that moves with nearly every change to the catalog, temporary tables aside.
WITH temporary AS MATERIALIZED (SELECT oid FROM pg_class WHERE relpersistence = 't')
SELECT sum(hashint8(xid::text::int8 * 1000003 + id::int8)) FROM (
  SELECT xmin, oid FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't'
  UNION ALL SELECT xmin, attrelid FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0 AND attrelid NOT IN (TABLE temporary)
  UNION ALL SELECT xmin, oid FROM pg_attrdef WHERE adrelid NOT IN (TABLE temporary)
  UNION ALL SELECT xmin, indexrelid FROM pg_index WHERE indrelid NOT IN (TABLE temporary)
  UNION ALL SELECT xmin, oid FROM pg_constraint WHERE conrelid NOT IN (TABLE temporary)
  UNION ALL SELECT xmin, seqrelid FROM pg_sequence WHERE seqrelid NOT IN (TABLE temporary)
  UNION ALL SELECT xmin, oid FROM pg_type WHERE oid >= 16384 AND typelem = 0 AND typrelid NOT IN (TABLE temporary)
  UNION ALL SELECT xmin, oid FROM pg_namespace WHERE nspname !~ '^pg_'
  UNION ALL SELECT xmin, objoid FROM pg_description
    WHERE (objoid >= 16384 OR objoid = 2200) AND classoid <> 'pg_event_trigger'::regclass
  UNION ALL SELECT xmin, oid FROM pg_proc WHERE oid >= 16384
  UNION ALL SELECT xmin, oid FROM pg_collation WHERE oid >= 16384
  UNION ALL SELECT xmin, inhrelid FROM pg_inherits
  UNION ALL SELECT xmin, oid FROM pg_enum
  UNION ALL SELECT xmin, oid FROM pg_extension
  UNION ALL SELECT xmin, oid FROM pg_rewrite
  UNION ALL SELECT xmin, oid FROM pg_trigger
  UNION ALL SELECT xmin, oid FROM pg_policy
  UNION ALL SELECT xmin, oid FROM pg_operator WHERE oid >= 16384
  UNION ALL SELECT xmin, oid FROM pg_opclass WHERE oid >= 16384
  UNION ALL SELECT xmin, oid FROM pg_cast WHERE oid >= 16384
  UNION ALL SELECT xmin, oid FROM pg_ts_config WHERE oid >= 16384
  UNION ALL SELECT xmin, oid FROM pg_ts_dict WHERE oid >= 16384
  UNION ALL SELECT xmin, oid FROM pg_statistic_ext
  UNION ALL SELECT xmin, objid FROM pg_depend WHERE refclassid = 'pg_extension'::regclass
  UNION ALL SELECT xmin, setrole FROM pg_db_role_setting
    WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
  UNION ALL SELECT xmin, roleid FROM pg_auth_members
  UNION ALL SELECT concat(rolsuper::int, rolbypassrls::int)::xid, oid FROM pg_roles WHERE rolsuper OR rolbypassrls
  UNION ALL SELECT '1', 0 WHERE EXISTS (SELECT FROM pg_largeobject_metadata)
  UNION ALL SELECT xmin, oid FROM pg_event_trigger
  UNION ALL SELECT xmin, oid FROM pg_publication
  UNION ALL SELECT xmin, oid FROM pg_publication_rel
  UNION ALL SELECT xmin, oid FROM pg_publication_namespace) catalog(xid, id)
