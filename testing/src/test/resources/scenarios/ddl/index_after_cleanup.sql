-- Catches an index that fails on rows which the target has replaced in the same transaction.
-- @setup
CREATE TABLE parcel (id int PRIMARY KEY, weight text, label text);
INSERT INTO parcel VALUES (1, '12', 'short'), (2, 'unknown', 'short');
INSERT INTO parcel SELECT 3, '5', string_agg(md5(i::text), '') FROM generate_series(1, 200) i;
-- @query
ALTER TABLE parcel ALTER weight TYPE text USING nullif(weight, 'unknown'),
  ALTER label TYPE text USING left(label, 100);
CREATE INDEX ON parcel ((weight::int));
ALTER TABLE parcel ADD UNIQUE (label, id);
-- @catalog
