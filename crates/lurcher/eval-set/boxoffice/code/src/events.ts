import path from "node:path";
import escapeHtml from "escape-html";
import { Router } from "express";

import { pool } from "./db";

export const events = Router();
const PLANS = "/srv/boxoffice/plans";
const PARTNERS = ["tours.example.com", "venues.example.com"];

events.get("/", async (req, res) => {
  const cities = String(req.query.cities ?? "").split(",");
  const list = cities.map((_, index) => `$${index + 1}`).join(", ");
  const { rows } = await pool.query(`SELECT id, name FROM events WHERE city IN (${list})`, cities);
  res.json(rows);
});

events.get("/plan", (req, res) => {
  res.sendFile(path.join("halls", String(req.query.file)), { root: PLANS });
});

events.get("/sold-out", (req, res) => {
  const back = String(req.query.back ?? "/");
  const target = /^\/[\w-]*$/.test(back) ? back : "/";
  res.send(`<h1>Sold out</h1><a href="${escapeHtml(target)}">Back</a>`);
});

events.get("/partner-listing", async (req, res) => {
  const url = new URL(String(req.query.url));
  if (url.protocol !== "https:" || !PARTNERS.includes(url.host)) {
    res.sendStatus(400);
    return;
  }
  const listing = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(5000) });
  res.json(await listing.json());
});
