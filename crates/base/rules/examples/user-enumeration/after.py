import sqlite3

from flask import Flask, request, session
from werkzeug.security import check_password_hash

app = Flask(__name__)


@app.post("/login")
def login():
    db = sqlite3.connect("app.db")
    user = db.execute("SELECT id, hash FROM users WHERE name = ?", [request.form["name"]]).fetchone()
    if user is None or not check_password_hash(user[1], request.form["password"]):
        return "Wrong name or password", 401
    session["user_id"] = user[0]
    return "", 204
