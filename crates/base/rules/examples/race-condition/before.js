const express = require("express");
const { Pool } = require("pg");

const pool = new Pool();
const app = express();

app.post("/shows/:id/seats", async (req, res) => {
  const { rows } = await pool.query("SELECT seats FROM shows WHERE id = $1", [req.params.id]);
  if (rows[0].seats < 1) return res.sendStatus(409);
  await pool.query("UPDATE shows SET seats = seats - 1 WHERE id = $1", [req.params.id]);
  res.sendStatus(201);
});
