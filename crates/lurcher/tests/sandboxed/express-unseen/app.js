const express = require("express");
const { Database } = require("node-sqlite3-wasm");

const db = new Database(":memory:");
db.exec("CREATE TABLE hive (name TEXT, frames INTEGER); INSERT INTO hive VALUES ('north', 8), ('south', 9)");
const app = express();

const escaped = (text) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

app.get("/rename", (req, res) => {
  try {
    db.run(`UPDATE hive SET name = '${req.query.name}'`); // flaw: sql-injection
  } catch {
    return res.sendStatus(400);
  }
  res.sendStatus(200);
});

app.get("/count", (req, res) => {
  const sorted = db.prepare(`SELECT name FROM hive ORDER BY ${req.query.order}`); // flaw: sql-injection
  res.json({ hives: sorted.all().length });
});

app.get("/relabel", (req, res) => {
  db.run("UPDATE hive SET name = ?", [req.query.name]); // safe: sql-injection
  res.sendStatus(200);
});

app.get("/keeper", (req, res) => {
  res.send(`<button onclick="greet('${escaped(req.query.name)}')">Greet</button>`); // flaw: xss
});

app.get("/link", (req, res) => {
  res.send(`<a href="${escaped(req.query.site)}">Their site</a>`); // flaw: xss
});

app.get("/search", (req, res) => {
  res.send(`<a href="/find?name=${escaped(req.query.name)}">Again</a>`); // safe: xss
});

app.get("/state", (req, res) => {
  res.send(`<script>show(${JSON.stringify(req.query.name).replaceAll("<", "\\u003c")})</script>`); // safe: xss
});

module.exports = app;
