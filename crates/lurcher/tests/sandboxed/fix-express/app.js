// An allotment society's plots and rotas. Every route has a flaw with a mechanical fix.
const { exec, execSync } = require("child_process");
const { randomUUID } = require("crypto");
const express = require("express");
const { Database } = require("node-sqlite3-wasm");

const app = express();
const db = new Database();
db.exec("CREATE TABLE plot (id INTEGER PRIMARY KEY, crop TEXT); INSERT INTO plot VALUES (1, 'leek'), (2, 'kale')");

app.get("/plots", (req, res) => {
  res.json(db.all(`SELECT id FROM plot WHERE crop = '${req.query.crop}'`));
});

app.get("/plots/search", (req, res) => {
  const query = "SELECT crop FROM plot WHERE crop LIKE '" + req.query.start + "%'";
  res.json(db.all(query));
});

app.get("/rota", (req, res) => {
  exec(`cat rotas/${req.query.day}.txt`, (error, rota) => res.json({ rota }));
});

app.get("/rota/first", (req, res) => {
  res.json({ first: execSync("head -n 1 " + req.query.file, { encoding: "utf8" }) });
});

app.get("/visit", (req, res) => {
  res.cookie("visit_token", randomUUID());
  res.json({ welcome: true });
});

if (require.main === module) app.listen(process.env.PORT || 3000);
module.exports = app;
