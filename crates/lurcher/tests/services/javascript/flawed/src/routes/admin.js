const router = require('express').Router();
const { adminOnly, kitchenKey, signedIn } = require('../guards');
const { Recipe, User } = require('../models');

router.get('/users', signedIn, adminOnly, async (req, res) => {
  res.json(await User.find().select('name email'));
});

router.delete('/users/:id', async (req, res) => { // finding: missing-authentication
  await User.findByIdAndDelete(req.params.id);
  res.sendStatus(204);
});

router.delete('/recipes', signedIn, async (req, res) => { // finding: missing-role-check
  await Recipe.deleteMany({});
  res.sendStatus(204);
});

router.get('/recipes', signedIn, async (req, res) => {
  if (req.cookies.role !== 'admin') return res.sendStatus(403); // finding: client-controlled-identity
  res.json(await Recipe.find());
});

router.get('/totals', kitchenKey, async (req, res) => {
  res.json({ recipes: await Recipe.countDocuments() });
});

module.exports = router;
