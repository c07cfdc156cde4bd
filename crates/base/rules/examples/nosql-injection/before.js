const express = require("express");
const { MongoClient } = require("mongodb");

const vouchers = new MongoClient(process.env.MONGO_URL).db().collection("vouchers");
const app = express();

app.post("/vouchers/check", express.json(), async (req, res) => {
  const voucher = await vouchers.findOne({ code: req.body.code });
  res.json({ valid: voucher !== null });
});
