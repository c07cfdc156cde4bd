"""A pet shop's web service. It is flawed on purpose: see README.md."""

import os

from flask import Flask, Response, abort, jsonify, request, send_file, send_from_directory, session

import store
from auth import login_required

app = Flask(__name__)
app.secret_key = os.environ["SECRET_KEY"]


@app.get("/pets")
def search_pets() -> Response:
    name = request.args.get("name", "")
    return jsonify(store.find_pets(name))


@app.get("/pets/sorted")
def sorted_pets() -> Response:
    column = request.args.get("by", "name")
    if column not in ("name", "price"):
        abort(400)
    return jsonify(store.list_pets(column))


@app.get("/photos")
def photo() -> Response:
    return send_file(os.path.join("photos", request.args["file"]))


@app.get("/leaflets")
def leaflet() -> Response:
    return send_from_directory("leaflets", request.args["file"])


@app.get("/orders/<int:order_id>")
@login_required
def show_order(order_id: int) -> Response:
    return jsonify(store.find_own_order(order_id, session["user_id"]))


@app.delete("/orders/<int:order_id>")
@login_required
def cancel_order(order_id: int) -> Response:
    store.delete_own_order(order_id, session["user_id"])
    return Response(status=204)


@app.get("/orders/<int:order_id>/invoice")
@login_required
def invoice(order_id: int) -> Response:
    return jsonify(store.find_order(order_id))
