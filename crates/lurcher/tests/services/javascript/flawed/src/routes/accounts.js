const router = require('express').Router();
const jwt = require('jsonwebtoken');
const { signedIn } = require('../guards');
const { User } = require('../models');

router.post('/register', async (req, res) => {
  const { email, name, password } = req.body;
  const user = await User.create({ email, name, password }); // finding: plaintext-password
  res.status(201).json({ id: user.id });
});

router.post('/login', async (req, res) => { // finding: unlimited-login-attempts
  const { email, password } = req.body;
  console.log('login', { email, password }); // finding: sensitive-log
  const user = await User.findOne({ email: String(email) });
  if (!user) return res.status(401).json({ error: 'Unknown email address' }); // finding: user-enumeration
  if (user.password !== password) return res.status(401).json({ error: 'Incorrect password' });
  req.session.userId = user.id; // finding: session-fixation
  res.redirect('/recipes');
});

router.post('/forgot-password', async (req, res) => {
  const resetToken = Math.random().toString(36).slice(2); // finding: weak-random
  await User.updateOne({ email: String(req.body.email) }, { resetToken });
  res.sendStatus(202);
});

router.get('/invitation', (req, res) => {
  const invitation = jwt.decode(req.query.token); // finding: unverified-jwt
  if (!invitation.club) return res.sendStatus(403);
  req.session.club = invitation.club;
  res.redirect('/recipes');
});

router.get('/me', signedIn, (req, res) => {
  res.json(req.user); // finding: sensitive-response
});

router.patch('/me', signedIn, async (req, res) => {
  Object.assign(req.user, req.body); // finding: mass-assignment
  await req.user.save();
  res.sendStatus(204);
});

module.exports = router;
