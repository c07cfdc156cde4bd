const express = require("express");

const app = express();

app.get("/status", (req, res) => {
  res.json({ up: true, version: process.env.APP_VERSION });
});
