CREATE TABLE tools (id INTEGER PRIMARY KEY, name TEXT, price INTEGER);
CREATE TABLE members (id INTEGER PRIMARY KEY, username TEXT UNIQUE, password TEXT);
CREATE TABLE loans (id INTEGER PRIMARY KEY, owner_id INTEGER, note TEXT);
CREATE TABLE reviews (id INTEGER PRIMARY KEY, words TEXT);
CREATE TABLE vouchers (code TEXT, used INTEGER);
INSERT INTO tools (name, price) VALUES ('saw', 4), ('drill', 9);
INSERT INTO vouchers VALUES ('WELCOME', 0);
