import bcrypt from "bcrypt";
import express from "express";
import jwt from "jsonwebtoken";
import { Pool } from "pg";

const pool = new Pool();
const app = express();

app.post("/login", express.json(), async (req, res) => {
  const { rows } = await pool.query("SELECT id, hash FROM users WHERE name = $1", [req.body.name]);
  if (!rows[0] || !(await bcrypt.compare(req.body.password, rows[0].hash))) return res.sendStatus(401);
  res.json({ token: jwt.sign({ sub: rows[0].id }, process.env.JWT_KEY!, { expiresIn: "1h" }) });
});
