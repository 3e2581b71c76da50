-- Catches a whole history in one transaction, as Alembic sends it, with types that are made, replaced and dropped on the way.
-- @setup
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num));
INSERT INTO alembic_version VALUES ('a1');
CREATE TABLE account (id SERIAL NOT NULL, state VARCHAR(10) DEFAULT 'new', settings JSON, PRIMARY KEY (id));
INSERT INTO account (state, settings) VALUES ('new', '{"a":  1}'), ('old', NULL);
-- @query
BEGIN;
CREATE TYPE state AS ENUM ('new', 'old');
ALTER TABLE account ALTER COLUMN state DROP DEFAULT;
ALTER TABLE account ALTER COLUMN state TYPE state USING state::state;
ALTER TABLE account ALTER COLUMN settings TYPE JSONB USING settings::jsonb;
UPDATE alembic_version SET version_num = 'b2';
CREATE TABLE job (id SERIAL NOT NULL, account_id INTEGER, state state DEFAULT 'new' NOT NULL, PRIMARY KEY (id),
  FOREIGN KEY (account_id) REFERENCES account (id));
CREATE UNIQUE INDEX ix_job_account_id ON job (account_id) WHERE state = 'new';
INSERT INTO job (account_id, state) SELECT id, state FROM account;
COMMENT ON COLUMN job.state IS 'Where it stands';
ALTER TYPE state RENAME TO state_old;
CREATE TYPE state AS ENUM ('new', 'running', 'old');
DROP INDEX ix_job_account_id;
ALTER TABLE job ALTER state DROP DEFAULT, ALTER state TYPE state USING state::text::state, ALTER state SET DEFAULT 'running';
ALTER TABLE account ALTER COLUMN state TYPE state USING state::text::state;
DROP TYPE state_old;
INSERT INTO job (account_id) VALUES (1);
UPDATE alembic_version SET version_num = 'c3';
COMMIT;
-- @catalog
-- @equal
-- @query
BEGIN;
DROP TABLE job;
ALTER TABLE account ALTER COLUMN state TYPE VARCHAR(10), ALTER COLUMN state SET DEFAULT 'new';
DROP TYPE state;
UPDATE alembic_version SET version_num = 'a1';
COMMIT;
-- @catalog
