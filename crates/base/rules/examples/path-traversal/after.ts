import { readFile } from "node:fs/promises";
import path from "node:path";
import express from "express";

const app = express();

app.get("/manuals", async (req, res) => {
  const file = path.join("manuals", path.basename(String(req.query.name)));
  res.type("application/pdf").send(await readFile(file));
});
