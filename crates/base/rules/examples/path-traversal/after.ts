import { readFile } from "node:fs/promises";
import path from "node:path";
import express from "express";

const app = express();

app.get("/manuals", async (req, res) => {
  const file = path.resolve("manuals", String(req.query.name));
  if (!file.startsWith(path.resolve("manuals") + path.sep)) return res.sendStatus(404);
  res.type("application/pdf").send(await readFile(file));
});
