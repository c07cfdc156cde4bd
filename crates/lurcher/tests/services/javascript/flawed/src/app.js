const cookieParser = require('cookie-parser');
const cors = require('cors');
const errorhandler = require('errorhandler');
const express = require('express');
const session = require('express-session');
const helmet = require('helmet');
const mongoose = require('mongoose');
const nunjucks = require('nunjucks');

const app = express();
nunjucks.configure('views', { express: app, autoescape: false }); // finding: autoescape-off

app.use(helmet({ contentSecurityPolicy: false })); // finding: missing-security-header
app.use(cors({ origin: true, credentials: true })); // finding: permissive-cors
app.use(express.json(), express.urlencoded({ extended: false }), cookieParser());
app.use(session({ // finding: insecure-cookie, script-readable-cookie
  secret: 'paprika-and-thyme-42', // finding: hardcoded-secret
  resave: false,
  saveUninitialized: false,
  cookie: { secure: false, httpOnly: false },
}));

app.use(require('./routes/accounts'));
app.use('/recipes', require('./routes/recipes'));
app.use('/admin', require('./routes/admin'));
app.use('/graphql', require('./graphql'));
app.use(errorhandler()); // finding: debug-mode

mongoose.connect(process.env.MONGO_URL).then(() => app.listen(3000));
