-- What followed the second copy, and the state in target.sql.
UPDATE shop.orders SET stage = 'sent' WHERE id = 1;
ALTER TYPE shop.stage RENAME VALUE 'new' TO 'open';
ALTER TYPE shop.address ADD ATTRIBUTE country text;
ALTER TABLE shop.returns RENAME TO refunds;
ALTER TABLE shop.refunds RENAME reason TO why;
UPDATE shop.refunds SET id = 2;
ALTER TABLE shop.customers DROP COLUMN since;
INSERT INTO shop.customers (name) VALUES ('Cy');
ALTER SEQUENCE shop.tickets INCREMENT 10;
CREATE OR REPLACE VIEW shop.names AS SELECT id, name, mail FROM shop.customers;
DROP INDEX shop.paid_orders;
DROP TABLE shop.scratch;
TRUNCATE shop.bookings;
INSERT INTO notes VALUES (3, 'three');
