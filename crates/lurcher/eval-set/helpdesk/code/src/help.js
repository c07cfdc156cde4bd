const fs = require("node:fs/promises");
const path = require("node:path");
const { Router } = require("express");

const { Article } = require("./models");

const router = Router();
const GUIDES = path.join(__dirname, "..", "guides");

router.get("/search", async (req, res) => {
  const term = String(req.query.q ?? "");
  const articles = await Article.find({ $text: { $search: term } }).limit(20);
  res.render("search", { term, articles });
});

router.get("/guide", async (req, res) => {
  const name = String(req.query.name).replace(/[^a-z0-9-]/g, "");
  res.type("text/plain").send(await fs.readFile(path.join(GUIDES, name)));
});

module.exports = router;
