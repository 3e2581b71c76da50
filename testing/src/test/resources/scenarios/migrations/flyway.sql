-- Catches hand-written migrations: a table rebuilt and swapped in by name, another turned into a partitioned one, views made anew.
-- @sink ddl.mode=all
-- @setup
CREATE SCHEMA app;
CREATE DOMAIN app.amount AS numeric(10, 2) CHECK (VALUE >= 0);
CREATE TABLE app.payment (id bigserial PRIMARY KEY, paid date NOT NULL, amount app.amount, payer text);
CREATE TABLE app.payer (name text PRIMARY KEY, notes text);
CREATE VIEW app.total AS SELECT name, notes, sum(amount) FROM app.payer JOIN app.payment ON payer = name GROUP BY name;
CREATE MATERIALIZED VIEW app.daily AS SELECT paid, count(*) FROM app.payment GROUP BY paid;
CREATE UNIQUE INDEX ON app.daily (paid);
CREATE FUNCTION app.largest() RETURNS SETOF app.payment LANGUAGE sql AS 'SELECT * FROM app.payment ORDER BY amount DESC LIMIT 1';
INSERT INTO app.payer VALUES ('ann', 'a'), ('bob', 'b');
INSERT INTO app.payment (paid, amount, payer) SELECT date '2024-01-01' + i, i, 'ann' FROM generate_series(1, 40) i;
-- @catalog
-- @query
SET search_path = app;
CREATE TABLE payer_new (LIKE payer INCLUDING ALL, id int GENERATED ALWAYS AS IDENTITY);
INSERT INTO payer_new SELECT name, upper(notes) FROM payer;
DROP VIEW total;
ALTER TABLE payer RENAME TO payer_old;
ALTER TABLE payer_new RENAME TO payer;
DROP TABLE payer_old;
ALTER INDEX payer_new_pkey RENAME TO payer_pkey;
CREATE VIEW total AS SELECT name, notes, sum(amount) FROM payer JOIN payment ON payer = name GROUP BY name;
-- @query
SET search_path = app;
ALTER TABLE payment RENAME TO payment_early;
ALTER TABLE payment_early DROP CONSTRAINT payment_pkey;
CREATE TABLE payment (LIKE payment_early INCLUDING DEFAULTS, PRIMARY KEY (id, paid),
  FOREIGN KEY (payer) REFERENCES payer) PARTITION BY RANGE (paid);
ALTER SEQUENCE payment_id_seq OWNED BY payment.id;
ALTER TABLE payment ATTACH PARTITION payment_early FOR VALUES FROM (MINVALUE) TO ('2025-01-01');
CREATE TABLE payment_late PARTITION OF payment DEFAULT;
CREATE INDEX payment_payer ON ONLY payment (payer);
INSERT INTO payment (paid, amount, payer) VALUES ('2025-02-01', 5, 'bob');
CREATE OR REPLACE VIEW total AS SELECT name, notes, sum(amount) FROM payer JOIN payment ON payer = name GROUP BY name;
-- @query
CREATE INDEX CONCURRENTLY early_by_payer ON app.payment_early (payer);
-- @query
CREATE INDEX CONCURRENTLY late_by_payer ON app.payment_late (payer);
-- @query
ALTER INDEX app.payment_payer ATTACH PARTITION app.early_by_payer;
ALTER INDEX app.payment_payer ATTACH PARTITION app.late_by_payer;
-- @catalog
-- @query
SET search_path = app;
DROP VIEW total;
DROP MATERIALIZED VIEW daily;
ALTER TABLE payment ALTER amount TYPE bigint USING amount * 100, ADD currency char(3) NOT NULL DEFAULT 'EUR';
DROP DOMAIN amount;
CREATE VIEW total AS SELECT payer, currency, sum(amount) FROM payment GROUP BY 1, 2;
UPDATE payment SET paid = paid + 400 WHERE id < 5;
ALTER SEQUENCE payment_id_seq MINVALUE 1000 START 1000 RESTART;
-- @catalog
-- @same
SELECT * FROM app.total ORDER BY 1;
