const cookieParser = require('cookie-parser');
const cors = require('cors');
const { csrfSync } = require('csrf-sync');
const express = require('express');
const session = require('express-session');
const helmet = require('helmet');
const mongoose = require('mongoose');
const nunjucks = require('nunjucks');

const app = express();
const { csrfSynchronisedProtection, generateToken } = csrfSync();
nunjucks.configure('views', { express: app, autoescape: true });

app.use(helmet());
app.use(cors({ origin: 'https://recipes.example', credentials: true }));
app.use(express.json(), express.urlencoded({ extended: false }), cookieParser());
app.use(session({
  secret: process.env.SESSION_SECRET,
  resave: false,
  saveUninitialized: false,
  cookie: { secure: true, httpOnly: true },
}));
app.get('/csrf', (req, res) => res.json({ token: generateToken(req) }));
app.use(csrfSynchronisedProtection);

app.use(require('./routes/accounts'));
app.use('/recipes', require('./routes/recipes'));
app.use('/admin', require('./routes/admin'));
app.use('/graphql', require('./graphql'));

mongoose.connect(process.env.MONGO_URL).then(() => app.listen(3000));
