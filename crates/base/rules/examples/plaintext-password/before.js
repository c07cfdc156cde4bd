const express = require("express");
const { Pool } = require("pg");

const pool = new Pool();
const app = express();

app.post("/register", express.json(), async (req, res) => {
  await pool.query("INSERT INTO users (name, password) VALUES ($1, $2)", [req.body.name, req.body.password]);
  res.sendStatus(201);
});
