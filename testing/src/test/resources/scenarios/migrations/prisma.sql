-- Catches an enum that is replaced by a new type of the same name, and keys that change type, as Prisma writes them.
-- @setup
CREATE TYPE "Role" AS ENUM ('USER', 'GUEST', 'ADMIN');
CREATE TABLE "User" ("id" SERIAL NOT NULL, "role" "Role" NOT NULL DEFAULT 'USER', "past" "Role"[] DEFAULT ARRAY[]::"Role"[],
  "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP, CONSTRAINT "User_pkey" PRIMARY KEY ("id"));
CREATE TABLE "_Follows" ("A" INTEGER NOT NULL REFERENCES "User", "B" INTEGER NOT NULL);
CREATE UNIQUE INDEX "_Follows_AB_unique" ON "_Follows"("A", "B");
CREATE INDEX "User_admins" ON "User"("createdAt" DESC) WHERE "role" = 'ADMIN';
INSERT INTO "User" ("role", "past") VALUES ('USER', '{USER}'), ('GUEST', '{}'), ('ADMIN', '{USER,ADMIN}');
INSERT INTO "_Follows" VALUES (1, 2), (2, 3);
-- @query
ALTER TYPE "Role" ADD VALUE 'EDITOR';
-- @query
UPDATE "User" SET "role" = 'EDITOR' WHERE "role" = 'GUEST';
-- @query
BEGIN;
CREATE TYPE "Role_new" AS ENUM ('USER', 'ADMIN', 'EDITOR');
DROP INDEX "User_admins";
ALTER TABLE "User" ALTER COLUMN "role" DROP DEFAULT, ALTER COLUMN "past" DROP DEFAULT;
ALTER TABLE "User" ALTER COLUMN "role" TYPE "Role_new" USING ("role"::text::"Role_new");
ALTER TABLE "User" ALTER COLUMN "past" TYPE "Role_new"[] USING ("past"::text::"Role_new"[]);
ALTER TYPE "Role" RENAME TO "Role_old";
ALTER TYPE "Role_new" RENAME TO "Role";
DROP TYPE "Role_old";
ALTER TABLE "User" ALTER COLUMN "role" SET DEFAULT 'USER';
CREATE INDEX "User_admins" ON "User"("createdAt" DESC) WHERE "role" = 'ADMIN';
COMMIT;
-- @query
INSERT INTO "User" DEFAULT VALUES;
-- @catalog
-- @query
ALTER TABLE "_Follows" DROP CONSTRAINT "_Follows_A_fkey";
ALTER TABLE "User" DROP CONSTRAINT "User_pkey", ALTER COLUMN "id" DROP DEFAULT, ALTER COLUMN "id" SET DATA TYPE TEXT,
  ADD CONSTRAINT "User_pkey" PRIMARY KEY ("id");
DROP SEQUENCE "User_id_seq";
ALTER TABLE "_Follows" ALTER COLUMN "A" SET DATA TYPE TEXT, ALTER COLUMN "B" SET DATA TYPE TEXT;
ALTER TABLE "_Follows" ADD CONSTRAINT "_Follows_AB_pkey" PRIMARY KEY ("A", "B");
DROP INDEX "_Follows_AB_unique";
ALTER TABLE "User" DROP COLUMN "past", ADD COLUMN "past" TEXT NOT NULL DEFAULT 'none';
UPDATE "User" SET "id" = 'u' || "id";
DELETE FROM "_Follows" WHERE "A" = '1';
-- @catalog
