import express from "express";

const app = express();

app.get("/forecast", async (req, res) => {
  const reply = await fetch(String(req.query.url));
  res.json(await reply.json());
});
