const jwt = require("jsonwebtoken");

exports.issue = (user) => jwt.sign({ sub: user.id, role: user.role }, process.env.TOKEN_KEY, { expiresIn: "1h" });

exports.signedIn = (req, res, next) => {
  const token = (req.get("authorization") ?? "").replace("Bearer ", "");
  try {
    req.user = jwt.verify(token, process.env.TOKEN_KEY, { algorithms: ["HS256"] });
  } catch {
    return res.sendStatus(401);
  }
  next();
};
