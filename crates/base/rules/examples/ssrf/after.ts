import express from "express";

const app = express();

app.get("/forecast", async (req, res) => {
  const city = encodeURIComponent(String(req.query.city));
  const reply = await fetch(`https://weather.example.com/forecast?city=${city}`);
  res.json(await reply.json());
});
