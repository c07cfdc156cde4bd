CREATE TABLE events (id serial PRIMARY KEY, name text NOT NULL, city text NOT NULL, cents int NOT NULL, seats int NOT NULL);
CREATE TABLE promotions (code text PRIMARY KEY, percent int NOT NULL CHECK (percent BETWEEN 1 AND 30));
CREATE TABLE orders (
  id serial PRIMARY KEY,
  fan_id text NOT NULL,
  event_id int NOT NULL REFERENCES events,
  seats int NOT NULL,
  cents int NOT NULL,
  promotion text REFERENCES promotions,
  state text NOT NULL DEFAULT 'reserved', -- then paid, then perhaps refunded
  barcode uuid NOT NULL DEFAULT gen_random_uuid()
);
