ALTER TYPE order_status ADD VALUE 'delivered';
ALTER TABLE orders ADD COLUMN channel text NOT NULL DEFAULT 'web';
ALTER TABLE customers RENAME COLUMN name TO full_name;
ALTER TABLE products ALTER COLUMN price TYPE bigint USING price * 100;
CREATE TABLE bestsellers AS SELECT product_id, count(*) AS sold FROM orders GROUP BY 1;
