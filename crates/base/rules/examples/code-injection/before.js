const express = require("express");

const app = express();

app.get("/count", (req, res) => {
  const items = eval(req.query.items);
  res.json({ count: items.length });
});
