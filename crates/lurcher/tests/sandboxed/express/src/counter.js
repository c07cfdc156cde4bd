const { exec } = require("child_process");
const fs = require("fs");
const path = require("path");
const { setTimeout: charge } = require("timers/promises");
const express = require("express");

const router = express.Router();
let loaves = 2;

router.post("/receipt", (req, res) => {
  const { customer } = req.body;
  exec(`echo ${customer}`, () => {}); // flaw: command-injection
  res.sendStatus(202);
});

router.post("/ticket", (req, res) => {
  exec('echo "$WHO"', { env: { WHO: req.body.customer } }, (_, out) => res.json({ out })); // safe: command-injection
});

router.get("/recipes/:name", (req, res) => {
  fs.readFile(path.join("recipes", req.params.name + ".txt"), "utf8", (error, text) => { // flaw: path-traversal
    if (error) throw error;
    res.json({ text });
  });
});

router.get("/total", (req, res) => {
  res.json({ total: eval(req.query.sum) }); // flaw: code-injection
});

router.get("/greet", (req, res) => {
  res.json({ greeting: `<b>${req.query.name}</b>` }); // safe: xss
});

router.post("/buy", async (req, res) => {
  if (loaves < 1) return res.sendStatus(409); // flaw: race-condition
  await charge(400);
  loaves -= 1;
  res.sendStatus(200);
});

module.exports = router;
