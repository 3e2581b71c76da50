-- Forty tables with serial keys, whose sequences all keep moving, and a distant target.

-- @distance 20

-- @schema
DO $$ BEGIN
  FOR t IN 1..40 LOOP
    EXECUTE format('CREATE TABLE serial_%s (id bigserial PRIMARY KEY, note text NOT NULL)', t);
  END LOOP;
END $$;

-- @rows
DO $$ BEGIN
  FOR t IN 1..40 LOOP
    EXECUTE format('INSERT INTO serial_%s VALUES (0, ''first'')', t);
  END LOOP;
END $$;

-- @serial
