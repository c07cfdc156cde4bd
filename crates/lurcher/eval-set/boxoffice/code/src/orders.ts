import { Router } from "express";
import { z } from "zod";

import { inTransaction, pool } from "./db";

export const orders = Router();

const Reservation = z.object({
  eventId: z.number().int(),
  seats: z.number().int().min(1).max(8),
  quotedCents: z.number().int().positive(),
});

orders.post("/", async (req, res) => {
  const { eventId, seats, quotedCents } = Reservation.parse(req.body);
  const id = await inTransaction(async (db) => {
    const [event] = (await db.query("SELECT cents, seats FROM events WHERE id = $1 FOR UPDATE", [eventId])).rows;
    if (!event || event.seats < seats || quotedCents !== event.cents * seats) return null;
    await db.query("UPDATE events SET seats = seats - $2 WHERE id = $1", [eventId, seats]);
    const insert = "INSERT INTO orders (fan_id, event_id, seats, cents) VALUES ($1, $2, $3, $4) RETURNING id";
    return (await db.query(insert, [res.locals.fanId, eventId, seats, quotedCents])).rows[0].id;
  });
  res.status(id ? 201 : 409).json({ id });
});

orders.post("/:id/promotion", async (req, res) => {
  const code = String(req.body.code);
  const [promotion] = (await pool.query("SELECT percent FROM promotions WHERE code = $1", [code])).rows;
  if (!promotion) {
    res.sendStatus(404);
    return;
  }
  const changed = await pool.query(
    `UPDATE orders SET cents = cents * (100 - $3) / 100, promotion = $4
     WHERE id = $1 AND fan_id = $2 AND state = 'reserved' AND promotion IS NULL`,
    [req.params.id, res.locals.fanId, promotion.percent, code],
  );
  res.sendStatus(changed.rowCount ? 204 : 409);
});

orders.get("/:id/ticket", async (req, res) => {
  const query = "SELECT state, barcode FROM orders WHERE id = $1 AND fan_id = $2";
  const [order] = (await pool.query(query, [req.params.id, res.locals.fanId])).rows;
  if (!order || order.state !== "paid") {
    res.sendStatus(404);
    return;
  }
  res.json({ barcode: order.barcode });
});

orders.post("/:id/transfer", async (req, res) => {
  const [from, to] = [res.locals.fanId, String(req.body.to)];
  const update = "UPDATE orders SET fan_id = $3, barcode = gen_random_uuid() WHERE id = $1 AND fan_id = $2";
  const moved = await pool.query(update, [req.params.id, from, to]);
  res.sendStatus(moved.rowCount ? 204 : 404);
});
