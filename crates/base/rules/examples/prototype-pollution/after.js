const express = require("express");

const app = express();

app.post("/layout/preview", express.json(), (req, res) => {
  const { panel, option, value } = req.body;
  const layout = { header: {}, footer: {} };
  if (!["header", "footer"].includes(panel) || !["colour", "height"].includes(option)) {
    return res.sendStatus(400);
  }
  layout[panel][option] = value;
  res.json(layout);
});
