-- The table that the latency and idle measurements use.

-- @schema
CREATE TABLE ticks (id bigint PRIMARY KEY, note text NOT NULL);

-- @rows
INSERT INTO ticks VALUES (0, 'first');

-- @latency

-- @idle
