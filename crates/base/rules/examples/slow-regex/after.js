const express = require("express");

const app = express();

app.get("/slugs/check", (req, res) => {
  res.json({ valid: /^[a-z]+(-[a-z]+)*$/.test(req.query.slug) });
});
