const bcrypt = require("bcrypt");
const express = require("express");
const session = require("express-session");
const { Pool } = require("pg");

const pool = new Pool();
const app = express();
app.use(session({ secret: process.env.SESSION_KEY, cookie: { secure: true, sameSite: "strict" } }));

app.post("/login", express.json(), async (req, res) => {
  const { rows } = await pool.query("SELECT id, hash FROM users WHERE name = $1", [req.body.name]);
  if (!rows[0] || !(await bcrypt.compare(req.body.password, rows[0].hash))) return res.sendStatus(401);
  req.session.userId = rows[0].id;
  res.sendStatus(204);
});
