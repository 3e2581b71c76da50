CREATE TYPE order_status AS ENUM ('placed', 'paid', 'shipped');

CREATE TABLE customers (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  email text NOT NULL UNIQUE,
  name text NOT NULL,
  preferences jsonb);

CREATE TABLE products (
  id integer PRIMARY KEY,
  name text NOT NULL,
  price numeric(8, 2) NOT NULL,
  stock integer NOT NULL,
  tags text[]);

CREATE TABLE orders (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  customer_id integer NOT NULL,
  product_id integer NOT NULL,
  quantity integer NOT NULL,
  status order_status NOT NULL DEFAULT 'placed',
  placed_at timestamptz NOT NULL DEFAULT now());
CREATE INDEX ON orders (customer_id);

-- No key, and many rows alike.
CREATE TABLE page_views (product_id integer, day date);

INSERT INTO customers (email, name, preferences)
SELECT 'customer' || i || '@example.com', 'Customer ' || i, jsonb_build_object('news', i % 3 = 0)
  FROM generate_series(1, 20000) i;
INSERT INTO products
SELECT i, 'Product ' || i, 1 + i % 500 * 0.25, 1000, ARRAY['aisle ' || i % 12]
  FROM generate_series(1, 1000) i;
INSERT INTO orders (customer_id, product_id, quantity, placed_at)
SELECT 1 + i % 20000, 1 + i % 1000, 1 + i % 4, now() - i * interval '1 minute'
  FROM generate_series(1, 200000) i;
INSERT INTO page_views SELECT 1 + i % 1000, current_date - i % 7 FROM generate_series(1, 30000) i;
