-- What the source had when its connector started.
CREATE SCHEMA shop;
CREATE EXTENSION citext;
CREATE COLLATION shop.bytewise (locale = 'C');
CREATE TYPE shop.stage AS ENUM ('new', 'paid');
CREATE DOMAIN shop.quantity AS int NOT NULL CHECK (VALUE > 0);
CREATE TYPE shop.address AS (street text, zip int);
CREATE TYPE shop.span AS RANGE (subtype = float8);
CREATE SEQUENCE shop.tickets START 100 INCREMENT 5;

CREATE TABLE shop.customers (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  mail citext UNIQUE,
  name text COLLATE shop.bytewise NOT NULL,
  home shop.address,
  initial text GENERATED ALWAYS AS (left(name, 1)) STORED);
CREATE TABLE shop.orders (
  id serial,
  region text,
  customer int REFERENCES shop.customers,
  stage shop.stage DEFAULT 'new',
  amount shop.quantity,
  weight shop.span,
  PRIMARY KEY (id, region),
  CHECK (amount < 1000)) PARTITION BY LIST (region);
CREATE TABLE shop.orders_eu PARTITION OF shop.orders FOR VALUES IN ('eu');
CREATE TABLE shop.orders_rest PARTITION OF shop.orders DEFAULT;
CREATE INDEX paid_orders ON shop.orders (customer) WHERE stage = 'paid';
CREATE TABLE shop.visits (page text, detail json);
CREATE TABLE shop.robot_visits (agent text) INHERITS (shop.visits);
CREATE TABLE shop.bookings (during int4range, EXCLUDE USING gist (during WITH &&));
CREATE TABLE notes (id int PRIMARY KEY, body text);
COMMENT ON TABLE shop.customers IS 'Who buys';

CREATE FUNCTION shop.tidy() RETURNS trigger LANGUAGE plpgsql
  AS $$BEGIN NEW.name := trim(NEW.name) || '.'; RETURN NEW; END$$;
CREATE TRIGGER tidy BEFORE INSERT ON shop.customers FOR EACH ROW EXECUTE FUNCTION shop.tidy();
CREATE VIEW shop.names AS SELECT id, name FROM shop.customers;
CREATE MATERIALIZED VIEW shop.pages AS SELECT DISTINCT page FROM shop.visits WITH NO DATA;
ALTER TABLE shop.bookings ENABLE ROW LEVEL SECURITY;
CREATE POLICY future ON shop.bookings USING (lower(during) > 0);

INSERT INTO shop.customers (mail, name, home)
VALUES ('Ann@example.com', ' Ann', ('1 "High" St', 10)), (NULL, E'B\tob\\ 😀', NULL);
INSERT INTO shop.orders (region, customer, amount, weight)
VALUES ('eu', 1, 2, '[0.5,1.5)'), ('us', 2, 3, 'empty');
INSERT INTO shop.visits VALUES ('home', '{"a": 1}'), ('home', '{"a": 1}'), (NULL, NULL);
INSERT INTO shop.robot_visits VALUES ('robots.txt', '[]', 'crawler');
INSERT INTO shop.bookings VALUES ('[1,5)');
INSERT INTO notes VALUES (1, 'one'), (2, 'two');
SELECT nextval('shop.tickets');
