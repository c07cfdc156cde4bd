const express = require("express");

const app = express();

app.post("/layout/preview", express.json(), (req, res) => {
  const { panel, option, value } = req.body;
  const layout = { header: {}, footer: {} };
  layout[panel][option] = value;
  res.json(layout);
});
