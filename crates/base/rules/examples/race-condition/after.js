const express = require("express");
const { Pool } = require("pg");

const pool = new Pool();
const app = express();

app.post("/shows/:id/seats", async (req, res) => {
  const taken = await pool.query("UPDATE shows SET seats = seats - 1 WHERE id = $1 AND seats > 0", [req.params.id]);
  res.sendStatus(taken.rowCount ? 201 : 409);
});
