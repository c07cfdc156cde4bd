const express = require("express");

const app = express();
const cities = ["Lisbon", "Ljubljana", "London"];

app.get("/cities", (req, res) => {
  res.json(cities.filter((city) => city.includes(req.query.q)));
});
