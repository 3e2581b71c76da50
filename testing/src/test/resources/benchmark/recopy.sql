-- A large table to copy again, and a small one that is written meanwhile.

-- @distance 20

-- @schema
CREATE TABLE ticks (id bigint PRIMARY KEY, note text NOT NULL);
CREATE TABLE large (id bigint PRIMARY KEY, ref uuid NOT NULL UNIQUE, amount int NOT NULL, note text);
CREATE INDEX ON large (amount);

-- @rows
INSERT INTO ticks VALUES (0, 'first');
INSERT INTO large SELECT i, md5(i::text)::uuid, i % 9973, md5('a' || i) || md5('b' || i) FROM generate_series(1, 800000) i;

-- @recopy
