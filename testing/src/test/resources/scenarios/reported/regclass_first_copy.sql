-- Expected: a regclass value that names another mirrored table is copied.
-- @setup
CREATE TABLE audit (id int PRIMARY KEY, subject regclass);
CREATE TABLE zone (id int PRIMARY KEY);
INSERT INTO audit VALUES (1, 'zone');
