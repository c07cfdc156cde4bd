CREATE TABLE pets (name TEXT, price INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER, pet TEXT);

INSERT INTO pets VALUES ('Rex', 120), ('Tibbles', 80);
