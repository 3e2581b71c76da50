-- Tables shaped as pgbench's at scale 20, with two more indexes. Its history starts empty.

-- @schema
CREATE TABLE branches (id int PRIMARY KEY, balance int, filler char(88));
CREATE TABLE tellers (id int PRIMARY KEY, branch int, balance int, filler char(84));
CREATE TABLE accounts (id int PRIMARY KEY, branch int, balance int, filler char(84));
CREATE INDEX ON accounts (branch);
CREATE INDEX ON accounts (balance);

-- @pgbench-copy 2000000
INSERT INTO branches SELECT i, 0 FROM generate_series(1, 20) i;
INSERT INTO tellers SELECT i, (i - 1) / 10 + 1, 0 FROM generate_series(1, 200) i;
INSERT INTO accounts SELECT i, (i - 1) / 100000 + 1, 0, '' FROM generate_series(1, 2000000) i;
