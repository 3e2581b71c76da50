-- A thousand tables of a hundred rows.

-- @schema
DO $$ BEGIN
  FOR t IN 1..100000 / 100 LOOP
    EXECUTE format('CREATE TABLE small_%s (id bigint PRIMARY KEY, n integer NOT NULL, note text)', t);
  END LOOP;
END $$;

-- @tables-copy 100000
DO $$ BEGIN
  FOR t IN 1..100000 / 100 LOOP
    EXECUTE format('INSERT INTO small_%s SELECT i, 0, md5(i::text) FROM generate_series(1, 100) i', t);
  END LOOP;
END $$;

-- @tables 100000
DO $$ BEGIN
  FOR pass IN 1..50 LOOP
    FOR t IN 1..100000 / 100 LOOP
      SET LOCAL synchronous_commit = off;
      EXECUTE format('UPDATE small_%s SET n = n + 1 WHERE id = %s', t, pass);
      EXECUTE format('INSERT INTO small_%s VALUES (%s, 0, NULL)', t, 100 + pass);
      COMMIT;
    END LOOP;
  END LOOP;
END $$;
