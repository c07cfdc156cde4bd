const { createHash, timingSafeEqual } = require('node:crypto');
const { User } = require('./models');

exports.signedIn = async (req, res, next) => {
  if (!req.session.userId) return res.sendStatus(401);
  req.user = await User.findById(req.session.userId);
  next();
};

exports.adminOnly = (req, res, next) => (req.user.role === 'admin' ? next() : res.sendStatus(403));

const digest = (text) => createHash('sha256').update(text).digest();

exports.kitchenKey = (req, res, next) => {
  const key = req.get('X-Api-Key') ?? '';
  if (!timingSafeEqual(digest(key), digest(process.env.KITCHEN_API_KEY))) return res.sendStatus(401);
  next();
};
