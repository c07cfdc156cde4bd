const { Schema, model } = require("mongoose");

exports.User = model("User", new Schema({
  email: { type: String, unique: true },
  name: String,
  passwordHash: { type: String, select: false },
  role: { type: String, default: "customer" },
  resetCode: { type: String, select: false },
  resetExpires: Date,
}));

exports.Ticket = model("Ticket", new Schema({
  owner: Schema.Types.ObjectId,
  subject: String,
  view: Schema.Types.Mixed,
  rating: Number,
}));

exports.Reply = model("Reply", new Schema({ ticket: Schema.Types.ObjectId, text: String }));

exports.Article = model("Article", new Schema({ slug: String, title: String, text: String }));
