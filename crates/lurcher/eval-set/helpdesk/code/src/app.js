const express = require("express");
const helmet = require("helmet");
const mongoose = require("mongoose");

const { signedIn } = require("./auth");

const app = express();
app.set("view engine", "ejs");
app.use(helmet({ contentSecurityPolicy: { reportOnly: true } }));
app.use(express.json());
app.use("/accounts", require("./accounts"));
app.use("/help", require("./help"));
app.use("/tickets", signedIn, require("./tickets"));
app.use((error, req, res, next) => res.sendStatus(500));

mongoose.connect(process.env.MONGO_URL).then(() => app.listen(3000));
