const { Schema, model } = require('mongoose');

exports.User = model('User', new Schema({
  email: { type: String, unique: true },
  name: String,
  password: String,
  resetToken: String,
  role: { type: String, default: 'cook' },
}));

exports.Recipe = model('Recipe', new Schema({
  owner: { type: Schema.Types.ObjectId, ref: 'User' },
  title: String,
  method: String,
}));
