const express = require("express");

const app = express();

app.get("/count", (req, res) => {
  const items = JSON.parse(req.query.items);
  res.json({ count: items.length });
});
