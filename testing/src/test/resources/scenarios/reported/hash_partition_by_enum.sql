-- Expected: a table hash-partitioned by an enum is mirrored.
-- @setup
CREATE TYPE region AS ENUM ('north', 'south', 'east', 'west', 'centre', 'abroad');
CREATE TABLE sale (area region, id int, PRIMARY KEY (area, id)) PARTITION BY HASH (area);
CREATE TABLE sale_0 PARTITION OF sale FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE sale_1 PARTITION OF sale FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE TABLE sale_2 PARTITION OF sale FOR VALUES WITH (MODULUS 3, REMAINDER 2);
INSERT INTO sale SELECT r, 1 FROM unnest(enum_range(NULL::region)) r;
