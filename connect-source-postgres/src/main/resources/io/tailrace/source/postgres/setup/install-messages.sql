-- Whether the session may act as a connector. Such a role can read the whole WAL anyway.
CREATE OR REPLACE FUNCTION tailrace.source_replicates() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN pg_has_role(session_user, current_user, 'USAGE') OR EXISTS (
    SELECT FROM pg_roles
    WHERE rolname = session_user AND rolreplication OR rolname = 'rds_replication' AND pg_has_role(session_user, oid, 'USAGE'));
END $$;

-- Any role can write a logical message, so ours are signed. The secret lives in a materialized
-- view, which pg_dump does not read and no publication can have.
DO $install$
DECLARE
  stored text := 'bytea';
  body text := 'LANGUAGE sql RETURN $1';
BEGIN
  IF NOT EXISTS (SELECT FROM pg_class WHERE oid = to_regclass('tailrace.source_secret') AND relispopulated) THEN
    -- pg_read_all_data reads every relation, whatever its grants. So the bytes are kept as a type
    -- that has no input, operator or cast, and whose text gives only their number. That takes a
    -- true superuser.
    IF current_setting('is_superuser')::boolean THEN
      stored := 'gtsvector';
      body := $$LANGUAGE internal STRICT AS 'byteasend'$$;
    END IF;
    DROP MATERIALIZED VIEW IF EXISTS tailrace.source_secret;
    DROP FUNCTION IF EXISTS tailrace.source_seal, tailrace.source_unseal, tailrace.source_lasting_secret;
    EXECUTE format('CREATE FUNCTION tailrace.source_seal(bytea) RETURNS %s %s', stored, body);
    EXECUTE format('CREATE FUNCTION tailrace.source_unseal(%s) RETURNS bytea %s', stored, body);
    -- A refresh keeps the secret; a restored dump gets a new one. The first word marks a gtsvector
    -- as an array, whose content is not printed.
    EXECUTE format($$
      CREATE FUNCTION tailrace.source_lasting_secret() RETURNS %s
      LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body$
      BEGIN
        RETURN coalesce((SELECT secret FROM tailrace.source_secret), tailrace.source_seal(decode('01010101', 'hex')
          || (SELECT string_agg(uuid_send(gen_random_uuid()), '') FROM generate_series(1, 4))));
      END $body$ $$, stored);
    CREATE MATERIALIZED VIEW tailrace.source_secret AS SELECT tailrace.source_lasting_secret() AS secret WITH NO DATA;
    REFRESH MATERIALIZED VIEW tailrace.source_secret;
  END IF;
END $install$;

-- The 64 bytes of the key, with which a connector checks signatures.
CREATE OR REPLACE FUNCTION tailrace.source_key() RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT tailrace.source_replicates() THEN
    RAISE insufficient_privilege USING MESSAGE = 'only a role with REPLICATION may read the key of Tailrace''s messages';
  END IF;
  RETURN substr(tailrace.source_unseal((SELECT secret FROM tailrace.source_secret)), 5);
END $$;

-- Sends an event with its transaction, as SignedMessageReader reads it. Other decoders of the WAL
-- get it too, so it goes as ASCII, in pieces that fit a Kafka record.
CREATE OR REPLACE FUNCTION tailrace.source_send(event json) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  size CONSTANT int := 98304;
  -- Unconverted, since one byte that UTF-8 lacks would cost the whole event. The space says so.
  bytes bytea := convert_to(' ' || event::text, 'SQL_ASCII');
  key varbit := 'x' || encode(substr(tailrace.source_unseal((SELECT secret FROM tailrace.source_secret)), 5), 'hex');
  inner_key bytea := substr(varbit_send(key # ('x' || repeat('36', 64))::varbit), 5);
  outer_key bytea := substr(varbit_send(key # ('x' || repeat('5c', 64))::varbit), 5);
  piece text;
BEGIN
  FOR start IN 1..length(bytes) BY size LOOP
    piece := concat_ws(' ', pg_current_wal_insert_lsn(), gen_random_uuid(),
      CASE WHEN start + size > length(bytes) THEN 'last' ELSE 'more' END, encode(substr(bytes, start, size), 'base64'));
    -- HMAC-SHA256.
    PERFORM pg_logical_emit_message(true, 'tailrace', encode(sha256(outer_key || sha256(
      inner_key || convert_to(pg_current_xact_id()::text || ' ' || piece, 'UTF8'))), 'hex') || ' ' || piece);
  END LOOP;
  -- Decoding places a message at its end, where the next record begins, and takes the two in either
  -- order if they are of different subtransactions. This one keeps the next row behind the event.
  PERFORM pg_logical_emit_message(true, 'tailrace', '');
END $$;
