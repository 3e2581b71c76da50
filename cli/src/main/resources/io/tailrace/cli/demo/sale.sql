DO $$
DECLARE
  product integer := 1 + floor(random() * 1000);
  earlier bigint := 1 + floor(random() * 200000);
BEGIN
  INSERT INTO page_views VALUES (product, current_date);
  INSERT INTO orders (customer_id, product_id, quantity)
  VALUES (1 + floor(random() * 20000), product, 1);
  UPDATE products SET stock = stock - 1 WHERE id = product;
  UPDATE orders SET status = enum_last(status) WHERE id = earlier;
  DELETE FROM orders WHERE id = earlier + 1 AND earlier % 5 = 0;
END $$
