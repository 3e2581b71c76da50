-- Catches a foreign key that leans on another unique index on the target than on the source.
-- @sink ddl.mode=all
-- @setup
CREATE TABLE author (id int CONSTRAINT spare UNIQUE);
-- @query
ALTER TABLE author ADD PRIMARY KEY (id);
CREATE TABLE book (author int REFERENCES author);
ALTER TABLE author DROP CONSTRAINT spare;
