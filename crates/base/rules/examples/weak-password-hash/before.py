import hashlib
import sqlite3

from flask import Flask, request

app = Flask(__name__)


@app.post("/register")
def register():
    digest = hashlib.sha256(request.form["password"].encode()).hexdigest()
    with sqlite3.connect("app.db") as db:
        db.execute("INSERT INTO users (name, hash) VALUES (?, ?)", [request.form["name"], digest])
    return "", 201
