const express = require("express");
const { Pool } = require("pg");

const pool = new Pool();
const app = express();
app.use(express.json());

app.post("/basket", async (req, res) => {
  if (req.body.quantity < 1) return res.sendStatus(400);
  await pool.query("INSERT INTO lines (sku, quantity) VALUES ($1, $2)", [req.body.sku, req.body.quantity]);
  res.sendStatus(201);
});

app.put("/basket", async (req, res) => {
  await pool.query("UPDATE lines SET quantity = $2 WHERE sku = $1", [req.body.sku, req.body.quantity]);
  res.sendStatus(204);
});
