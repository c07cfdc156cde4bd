import sqlite3

from flask import Flask, request

app = Flask(__name__)


@app.get("/pets")
def search():
    name = request.args["name"]
    db = sqlite3.connect("pets.db")
    return db.execute("SELECT id FROM pets WHERE name = ?", [name]).fetchall()
