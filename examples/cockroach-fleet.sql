CREATE TABLE vehicles (id INT PRIMARY KEY, plate STRING NOT NULL, mileage DECIMAL(9,1), details JSONB);
INSERT INTO vehicles VALUES (1, 'TR-100', 5230.5, '{"seats": 5}'), (2, 'TR-200', 812, NULL);
