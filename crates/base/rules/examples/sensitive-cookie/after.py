import secrets

from flask import Flask, redirect, request

app = Flask(__name__)
checkouts = {}


@app.post("/checkout/card")
def choose_card():
    response = redirect("/checkout/confirm")
    handle = secrets.token_urlsafe()
    checkouts[handle] = request.form["card_number"]
    response.set_cookie("checkout", handle, secure=True, httponly=True)
    return response
