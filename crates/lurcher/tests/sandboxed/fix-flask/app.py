"""A harbour's berths and tide tables. Every route has a flaw with a mechanical fix."""

import os
import secrets
import sqlite3
import subprocess

import requests
import yaml
from flask import Flask, jsonify, request

app = Flask(__name__)


def harbour():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE boat (id INTEGER PRIMARY KEY, name TEXT, metres INTEGER)")
    db.execute("INSERT INTO boat VALUES (1, 'Puffin', 7), (2, 'Petrel', 12), (3, 'Skua', 9)")
    return db


@app.get("/boats")
def by_name():
    name = request.args["name"]
    return jsonify(harbour().execute(f"SELECT id FROM boat WHERE name = '{name}'").fetchall())


@app.get("/boats/longer")
def longer():
    rows = harbour().execute("SELECT name FROM boat WHERE metres > %s ORDER BY id" % request.args["than"])
    return jsonify(rows.fetchall())


@app.get("/boats/search")
def search():
    query = "SELECT name FROM boat WHERE name LIKE '%{}%' ORDER BY id".format(request.args["part"])
    return jsonify(harbour().execute(query).fetchall())


@app.get("/boats/page")
def page():
    query = "SELECT name FROM boat WHERE id > ? ORDER BY id LIMIT " + request.args["size"]
    return jsonify(harbour().execute(query, (1,)).fetchall())


@app.get("/tides/count")
def count():
    day = request.args["day"]
    done = subprocess.run(f"grep -c high tides/{day}.txt", shell=True, capture_output=True, text=True)
    return {"count": done.stdout}


@app.get("/tides/first")
def first():
    return {"first": os.popen("head -n 1 " + request.args["file"]).read()}


@app.post("/manifest")
def manifest():
    cargo = yaml.load(request.data, Loader=yaml.Loader)
    return {"crates": cargo["crates"]}


@app.get("/visit")
def visit():
    response = jsonify(welcome=True)
    response.set_cookie("visit_token", secrets.token_hex(8), max_age=60)
    return response


@app.get("/forecast")
def forecast():
    return {"status": requests.get("https://forecast.example.com/today", verify=False, timeout=5).status_code}


if __name__ == "__main__":
    app.run(debug=True)
