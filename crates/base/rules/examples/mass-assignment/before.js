const express = require("express");
const mongoose = require("mongoose");

const User = mongoose.model("User", new mongoose.Schema({ name: String, isAdmin: Boolean }));
const app = express();

app.post("/register", express.json(), async (req, res) => {
  await User.create(req.body);
  res.sendStatus(201);
});
