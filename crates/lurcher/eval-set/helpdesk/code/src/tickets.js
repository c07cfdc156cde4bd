const { Router } = require("express");
const serializer = require("node-serialize");

const { Reply, Ticket } = require("./models");

const router = Router();

async function ownTicket(req, res, next) {
  req.ticket = await Ticket.findOne({ _id: req.params.id, owner: req.user.sub });
  if (!req.ticket) return res.sendStatus(404);
  next();
}

router.get("/", async (req, res) => {
  const owner = req.user.role === "agent" ? String(req.query.owner ?? req.user.sub) : req.user.sub;
  res.json(await Ticket.find({ owner }).limit(100));
});

router.post("/", async (req, res) => {
  const ticket = await Ticket.create({ owner: req.user.sub, subject: String(req.body.subject) });
  res.status(201).json({ id: ticket.id });
});

router.post("/:id/replies", ownTicket, async (req, res) => {
  await Reply.create({ ticket: req.ticket.id, text: String(req.body.text) });
  res.sendStatus(201);
});

router.get("/:id/replies/:reply", ownTicket, async (req, res) => {
  const reply = await Reply.findOne({ _id: req.params.reply, ticket: req.ticket.id });
  if (!reply) return res.sendStatus(404);
  res.json(reply);
});

router.get("/:id/view", ownTicket, (req, res) => {
  res.json({ exported: Buffer.from(serializer.serialize(req.ticket.view ?? {})).toString("base64") });
});

router.put("/:id/view", ownTicket, async (req, res) => {
  const exported = Buffer.from(String(req.body.exported), "base64").toString();
  const { columns, folded } = JSON.parse(exported);
  req.ticket.view = { columns: Number(columns), folded: Boolean(folded) };
  await req.ticket.save();
  res.sendStatus(204);
});

router.put("/:id/rating", ownTicket, async (req, res) => {
  const rating = Number(req.body.rating);
  if (!Number.isInteger(rating) || rating < 1 || rating > 5) {
    return res.sendStatus(400);
  }
  await Ticket.updateOne({ _id: req.ticket.id }, { rating });
  res.sendStatus(204);
});

module.exports = router;
