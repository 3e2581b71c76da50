-- Money moves between accounts, and between them and cheques. The sum over both tables is fixed.
CREATE TABLE account (id int PRIMARY KEY, balance int NOT NULL, holder text);
INSERT INTO account SELECT i, 1000, repeat(md5(i::text), 12) FROM generate_series(1, 10000) i;

-- No key, and many equal rows: a change that is applied twice has nothing to hide behind.
CREATE TABLE cheque (branch int, amount int);
INSERT INTO cheque SELECT i % 5, 10 FROM generate_series(1, 500) i;

-- Rewritten now and then, which costs a copy, so it holds no money.
CREATE TABLE visit (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, account int, luck float8);

CREATE FUNCTION operate() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  one int := 1 + floor(random() * 5000);
  other int := 5001 + floor(random() * 5000);
  kind float8 := random();
  money int := 1 + floor(random() * 3);
  name text;
BEGIN
  -- An account goes by its number or by the negative, so that keys change.
  IF kind < 0.2 THEN
    UPDATE account SET balance = balance - money WHERE id IN (one, -one);
    IF FOUND THEN
      INSERT INTO cheque (branch, amount) VALUES (one % 5, money);
    END IF;
  ELSIF kind < 0.4 THEN
    PERFORM FROM account WHERE id IN (one, -one) FOR UPDATE;
    IF FOUND THEN
      DELETE FROM cheque WHERE ctid = (SELECT ctid FROM cheque LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING amount INTO money;
      UPDATE account SET balance = balance + coalesce(money, 0) WHERE id IN (one, -one);
    END IF;
  ELSIF kind < 0.45 THEN
    UPDATE cheque SET branch = one % 5
    WHERE ctid = (SELECT ctid FROM cheque LIMIT 1 FOR UPDATE SKIP LOCKED);
  ELSIF kind < 0.5 THEN
    UPDATE account SET id = -id WHERE id IN (one, -one);
  ELSIF kind < 0.55 THEN
    DELETE FROM account WHERE id IN (one, -one) RETURNING balance, holder INTO money, name;
    IF FOUND THEN
      INSERT INTO account (id, balance, holder) VALUES (one, money, name);
    END IF;
  ELSIF kind < 0.6 THEN
    INSERT INTO visit (account) VALUES (one);
    DELETE FROM visit WHERE id = lastval() - 200;
  ELSE
    UPDATE account SET balance = balance - money WHERE id IN (one, -one);
    IF FOUND THEN
      UPDATE account SET balance = balance + money WHERE id = other;
    END IF;
  END IF;
END $$;

-- One step of an endless migration. It reads its place from the catalog, as a crash can undo steps.
CREATE FUNCTION migrate() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  columns name[] := ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = 'account'::regclass);
BEGIN
  IF 'tier' = ANY (columns) THEN
    CREATE INDEX ON account (tier);
    ALTER TABLE account RENAME tier TO level;
    ALTER TABLE cheque ADD memo text DEFAULT 'none';
  ELSIF 'level' = ANY (columns) THEN
    ALTER TABLE account RENAME level TO retired;
    DROP TABLE IF EXISTS report;
    CREATE TABLE report AS SELECT id, balance FROM account WHERE id < 50;
    ALTER TABLE visit ALTER luck TYPE float8 USING random();
  ELSIF 'retired' = ANY (columns) THEN
    ALTER TABLE account DROP retired;
    ALTER TABLE cheque DROP memo;
  ELSE
    ALTER TABLE account ADD tier timestamptz DEFAULT now();
  END IF;
END $$;
