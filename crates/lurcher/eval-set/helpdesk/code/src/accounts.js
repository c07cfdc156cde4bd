const crypto = require("node:crypto");
const bcrypt = require("bcrypt");
const { Router } = require("express");
const { rateLimit } = require("express-rate-limit");

const { issue, signedIn } = require("./auth");
const mail = require("./mail");
const { User } = require("./models");

const router = Router();
router.use(rateLimit({ windowMs: 60_000, limit: 10 }));

router.post("/login", async (req, res) => {
  const user = await User.findOne({ email: String(req.body.email) }).select("+passwordHash");
  const matches = user && (await bcrypt.compare(String(req.body.password), user.passwordHash));
  if (!matches) return res.sendStatus(401);
  res.json({ token: issue(user) });
});

router.post("/forgot", async (req, res) => {
  const resetCode = crypto.randomBytes(32).toString("hex");
  const resetExpires = new Date(Date.now() + 15 * 60_000);
  const user = await User.findOneAndUpdate({ email: String(req.body.email) }, { resetCode, resetExpires });
  if (user) await mail.send(user.email, "Your reset code", resetCode);
  res.sendStatus(202);
});

router.post("/reset", async (req, res) => {
  const { code, password } = req.body;
  if (typeof code !== "string" || typeof password !== "string") return res.sendStatus(400);
  const change = { passwordHash: await bcrypt.hash(password, 12), $unset: { resetCode: 1, resetExpires: 1 } };
  const user = await User.findOneAndUpdate({ resetCode: code, resetExpires: { $gt: new Date() } }, change);
  res.sendStatus(user ? 204 : 400);
});

router.patch("/me", signedIn, async (req, res) => {
  const changes = { name: String(req.body.name) };
  await User.updateOne({ _id: req.user.sub }, { $set: changes });
  res.sendStatus(204);
});

module.exports = router;
