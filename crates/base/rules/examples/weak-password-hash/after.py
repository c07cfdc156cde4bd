import sqlite3

from flask import Flask, request
from werkzeug.security import generate_password_hash

app = Flask(__name__)


@app.post("/register")
def register():
    digest = generate_password_hash(request.form["password"])
    with sqlite3.connect("app.db") as db:
        db.execute("INSERT INTO users (name, hash) VALUES (?, ?)", [request.form["name"], digest])
    return "", 201
