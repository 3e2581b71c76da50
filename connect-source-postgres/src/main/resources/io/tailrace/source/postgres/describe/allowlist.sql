-- The built-in functions that an expression may call where the source is not trusted: the immutable
-- ones, those that are stable only because they read the time zone, and a few by name.
SELECT oid FROM pg_proc
WHERE oid < 16384 AND pronamespace = 'pg_catalog'::regnamespace AND (
  provolatile = 'i'
  OR provolatile = 's' AND proargtypes::oid[] && '{date,time,timetz,timestamp,timestamptz,interval}'::regtype[]::oid[]
  OR proname IN (
    'now', 'transaction_timestamp', 'statement_timestamp', 'clock_timestamp', 'timeofday', 'make_timestamptz',
    'random', 'random_normal', 'gen_random_uuid', 'uuidv4', 'uuidv7', 'nextval',
    'concat', 'concat_ws', 'format', 'anytextcat', 'textanycat', 'to_char', 'to_date', 'to_timestamp', 'money',
    'to_json', 'to_jsonb', 'json_build_object', 'jsonb_build_object', 'json_build_array', 'jsonb_build_array'))
