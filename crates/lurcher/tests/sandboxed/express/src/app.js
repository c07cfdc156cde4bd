const express = require("express");
const counter = require("./counter");

const app = express();
app.use(express.json());
app.use("/counter", counter);

module.exports = app;
