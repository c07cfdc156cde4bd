const argon2 = require("argon2");
const express = require("express");
const { Pool } = require("pg");

const pool = new Pool();
const app = express();

app.post("/register", express.json(), async (req, res) => {
  const hash = await argon2.hash(req.body.password);
  await pool.query("INSERT INTO users (name, password) VALUES ($1, $2)", [req.body.name, hash]);
  res.sendStatus(201);
});
