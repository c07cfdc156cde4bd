import { createHmac, timingSafeEqual } from "node:crypto";
import { Router } from "express";

import { pool } from "./db";

export const payments = Router();

function isSigned(body: Buffer, signature: string): boolean {
  const expected = createHmac("sha256", process.env.PROVIDER_KEY!).update(body).digest();
  const given = Buffer.from(signature, "hex");
  return given.length === expected.length && timingSafeEqual(given, expected);
}

payments.post("/notifications", async (req, res) => {
  const signature = req.get("x-signature");
  if (!signature || !isSigned(req.body, signature)) {
    res.sendStatus(401);
    return;
  }
  const { orderId, cents } = JSON.parse(req.body.toString());
  await pool.query("UPDATE orders SET state = 'paid' WHERE id = $1 AND cents = $2 AND state = 'reserved'", [orderId, cents]);
  res.sendStatus(204);
});
