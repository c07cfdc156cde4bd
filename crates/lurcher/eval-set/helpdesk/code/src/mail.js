const transport = require("nodemailer").createTransport(process.env.SMTP_URL);

exports.send = (to, subject, text) => transport.sendMail({ from: "help@example.com", to, subject, text });
