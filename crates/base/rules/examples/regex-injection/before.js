const express = require("express");

const app = express();
const cities = ["Lisbon", "Ljubljana", "London"];

app.get("/cities", (req, res) => {
  const pattern = new RegExp(req.query.q);
  res.json(cities.filter((city) => pattern.test(city)));
});
