const { randomBytes } = require('node:crypto');
const bcrypt = require('bcrypt');
const router = require('express').Router();
const { rateLimit } = require('express-rate-limit');
const jwt = require('jsonwebtoken');
const { signedIn } = require('../guards');
const { User } = require('../models');

router.post('/register', async (req, res) => {
  const { email, name, password } = req.body;
  const user = await User.create({ email, name, password: await bcrypt.hash(password, 12) });
  res.status(201).json({ id: user.id });
});

router.post('/login', rateLimit({ windowMs: 60_000, limit: 5 }), async (req, res, next) => {
  const { email, password } = req.body;
  const user = await User.findOne({ email: String(email) });
  if (!user || !(await bcrypt.compare(password, user.password))) {
    return res.status(401).json({ error: 'Incorrect email or password' });
  }
  req.session.regenerate((error) => {
    if (error) return next(error);
    req.session.userId = user.id;
    res.redirect('/recipes');
  });
});

router.post('/forgot-password', async (req, res) => {
  const resetToken = randomBytes(32).toString('hex');
  await User.updateOne({ email: String(req.body.email) }, { resetToken });
  res.sendStatus(202);
});

router.get('/invitation', (req, res) => {
  const invitation = jwt.verify(req.query.token, process.env.INVITE_KEY, { algorithms: ['HS256'] });
  if (!invitation.club) return res.sendStatus(403);
  req.session.club = invitation.club;
  res.redirect('/recipes');
});

router.get('/me', signedIn, (req, res) => {
  res.json({ email: req.user.email, name: req.user.name });
});

router.patch('/me', signedIn, async (req, res) => {
  req.user.name = req.body.name;
  await req.user.save();
  res.sendStatus(204);
});

module.exports = router;
