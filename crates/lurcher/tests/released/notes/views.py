import hashlib
import os
import sqlite3

from flask import Flask, request

import notes

app = Flask(__name__)
db = sqlite3.connect("notes.db")


@app.get("/notes")
def read_note():
    return notes.read(request.args["name"])


@app.get("/drafts")
def read_draft():
    return notes.read(request.args["draft"])


@app.post("/exports")
def export():
    path = "exports/" + request.form["name"]
    os.utime(path)
    open(path, "w").close()
    return "done"


@app.get("/search")
def search():
    try:
        db.execute("SELECT 1 FROM note WHERE title = '" + request.args["title"] + "'")
    except sqlite3.Error as error:
        return str(error), 500
    return "done"


@app.post("/login")
def log_in():
    password = request.form["password"]
    print(password)
    line = "tried " + password
    print(line)
    return hashlib.md5(password.encode()).hexdigest()


@app.get("/tags")
def tag():
    name = request.args["name"].translate(str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"}))
    return "<p>" + name + "</p>"


@app.get("/ping")
def ping():
    host = request.args["host"]
    if all(letter in "0123456789." for letter in host):
        os.system("ping -c 1 " + host)
    return "done"
