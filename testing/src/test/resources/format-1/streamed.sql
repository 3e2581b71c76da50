-- What followed the first copy. Then notes was copied again.
UPDATE notes SET body = 'changed' WHERE id = 2;
ALTER TYPE shop.stage ADD VALUE 'sent' AFTER 'paid';
ALTER TABLE shop.customers ADD COLUMN since date DEFAULT '2020-02-29';
UPDATE shop.orders SET region = 'eu' WHERE id = 2;
DELETE FROM ONLY shop.visits WHERE ctid = '(0,1)';
CREATE TABLE shop.returns (id int PRIMARY KEY, reason text);
INSERT INTO shop.returns VALUES (1, 'late');
CREATE TABLE shop.scratch (id int);
