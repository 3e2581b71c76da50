-- Catches a Rails history that loses its way: concurrent indexes, constraints validated later, a key widened by a shadow column.
-- @sink ddl.mode=all
-- @setup
CREATE TABLE "schema_migrations" ("version" character varying NOT NULL PRIMARY KEY);
CREATE TABLE "users" ("id" serial PRIMARY KEY, "email" character varying, "created_at" timestamp(6) NOT NULL);
INSERT INTO users (email, created_at) SELECT 'U' || i || '@example.org', now() FROM generate_series(1, 20) i;
-- @query
CREATE EXTENSION IF NOT EXISTS "citext";
CREATE EXTENSION IF NOT EXISTS "pg_trgm";
CREATE TABLE "posts" ("id" bigserial PRIMARY KEY, "user_id" integer NOT NULL, "title" citext DEFAULT '' NOT NULL,
  "tags" character varying[] DEFAULT '{}', "token" uuid DEFAULT gen_random_uuid(), "data" jsonb DEFAULT '{}' NOT NULL,
  CONSTRAINT "fk_rails_5b5ddfd518" FOREIGN KEY ("user_id") REFERENCES "users" ("id"));
CREATE INDEX "index_posts_on_user_id" ON "posts" ("user_id");
CREATE INDEX "index_posts_on_data" ON "posts" USING gin ("data" jsonb_path_ops);
INSERT INTO posts (user_id, title) SELECT id, 'Post ' || id FROM users;
INSERT INTO schema_migrations VALUES ('1');
-- @query
CREATE UNIQUE INDEX CONCURRENTLY "index_users_on_lower_email" ON "users" (lower(email));
-- @query
CREATE INDEX CONCURRENTLY "index_users_on_email" ON "users" USING gin ("email" gin_trgm_ops);
-- @query
ALTER TABLE "users" ADD CONSTRAINT users_email_not_null CHECK ("email" IS NOT NULL) NOT VALID;
-- @query
ALTER TABLE "users" VALIDATE CONSTRAINT users_email_not_null;
ALTER TABLE "users" ALTER COLUMN "email" SET NOT NULL;
ALTER TABLE "users" DROP CONSTRAINT users_email_not_null;
-- @catalog
-- @query
ALTER TABLE "posts" RENAME TO "articles";
ALTER INDEX "posts_pkey" RENAME TO "articles_pkey";
ALTER TABLE "public"."posts_id_seq" RENAME TO "articles_id_seq";
ALTER INDEX "index_posts_on_user_id" RENAME TO "index_articles_on_user_id";
ALTER TABLE users ADD id_new bigint NOT NULL DEFAULT 0;
CREATE FUNCTION copy_id() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.id_new := NEW.id; RETURN NEW; END $$;
CREATE TRIGGER copy_id BEFORE INSERT OR UPDATE ON users FOR EACH ROW EXECUTE FUNCTION copy_id();
UPDATE users SET id_new = id;
-- @query
CREATE UNIQUE INDEX CONCURRENTLY users_id_new ON users (id_new);
-- @query
ALTER TABLE articles ADD CONSTRAINT fk_new FOREIGN KEY (user_id) REFERENCES users (id_new) NOT VALID;
ALTER TABLE articles VALIDATE CONSTRAINT fk_new;
-- @query
ALTER TABLE users RENAME id TO id_old;
ALTER TABLE users RENAME id_new TO id;
ALTER SEQUENCE users_id_seq AS bigint OWNED BY users.id;
ALTER TABLE users ALTER id SET DEFAULT nextval('users_id_seq'), ALTER id_old DROP DEFAULT;
ALTER TABLE users DROP CONSTRAINT users_pkey CASCADE, ADD CONSTRAINT users_pkey PRIMARY KEY USING INDEX users_id_new;
ALTER TABLE articles RENAME CONSTRAINT fk_new TO fk_rails_5b5ddfd518;
DROP FUNCTION copy_id CASCADE;
ALTER TABLE users DROP id_old;
INSERT INTO users (email, created_at) VALUES ('new@example.org', now());
ALTER TABLE articles ALTER user_id TYPE bigint;
UPDATE users SET email = lower(email);
-- @catalog
