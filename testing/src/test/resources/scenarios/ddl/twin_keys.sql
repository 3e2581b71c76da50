-- Catches a foreign key that leans on another unique index on the target than on the source,
-- and a check that a new table has kept from a parent.
-- @sink ddl.mode=all
-- @setup
CREATE TABLE author (id int CONSTRAINT spare UNIQUE);
-- @query
ALTER TABLE author ADD PRIMARY KEY (id);
CREATE TABLE book (author int REFERENCES author);
ALTER TABLE author DROP CONSTRAINT spare;
ALTER TABLE book ADD CHECK (author > 0);
CREATE TABLE draft () INHERITS (book);
ALTER TABLE draft NO INHERIT book;
