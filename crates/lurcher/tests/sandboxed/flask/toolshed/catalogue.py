import base64
import os
import pickle
import shlex
import subprocess
from urllib.parse import urlparse

import requests
from flask import Blueprint, abort, render_template, request
from markupsafe import escape

from . import store

pages = Blueprint("catalogue", __name__)


@pages.get("/search")
def search():
    page = int(request.args["page"])
    return {"page": page, "tools": store.tools_like(request.args["name"])}


@pages.get("/exact")
def exact():
    return {"asked": request.args["name"], "tools": store.tools_named(request.args["name"])}


@pages.get("/hello")
def hello():
    return f"<input value=\"{request.args['who']}\">"  # flaw: xss


@pages.get("/welcome")
def welcome():
    return f"<input value=\"{escape(request.args['who'])}\">"  # safe: xss


@pages.post("/label")
def label():
    return subprocess.check_output(f"echo '{request.form['text']}'", shell=True, text=True).strip(), {"Content-Type": "text/plain"}  # flaw: command-injection


@pages.post("/tag")
def tag():
    subprocess.run(f"echo {shlex.quote(request.form['text'])} >/dev/null", shell=True)  # safe: command-injection
    return "printed"


@pages.get("/leaflets/<path:name>")
def leaflet(name):
    with open(os.path.join("leaflets", name)) as file:  # flaw: path-traversal
        return {"text": file.read()}


@pages.get("/notices/<path:name>")
def notice(name):
    path = os.path.join("leaflets", os.path.basename(name))
    if not os.path.isfile(path):
        abort(404)
    with open(path) as file:  # safe: path-traversal
        return {"text": file.read()}


@pages.post("/import")
def import_prices():
    return {"size": len(requests.get(request.json["url"], timeout=2).content)}  # flaw: ssrf


@pages.post("/supplier")
def supplier_prices():
    url = request.json["url"]
    if urlparse(url).hostname != "example.com":
        abort(400)
    try:
        return {"size": len(requests.get(url, timeout=2).content)}  # safe: ssrf
    except requests.RequestException:
        return {"size": 0}


@pages.get("/basket")
def basket():
    return {"count": len(str(pickle.loads(base64.b64decode(request.cookies["basket"]))))}  # flaw: unsafe-deserialization


@pages.post("/reviews")
def add_review():
    store.connect().execute("INSERT INTO reviews (words) VALUES (?)", [request.form["words"]])
    return "thanks"


@pages.get("/reviews")
def reviews():
    return render_template("reviews.html", reviews=store.connect().execute("SELECT words FROM reviews").fetchall())


@pages.post("/sorted")
def sorted_tools():
    order = request.get_json()["order"]["column"]
    store.connect().execute("SELECT name FROM tools ORDER BY " + order).fetchall()  # flaw: sql-injection
    return "sorted"
