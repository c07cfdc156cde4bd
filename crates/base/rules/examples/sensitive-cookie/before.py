from flask import Flask, redirect, request

app = Flask(__name__)


@app.post("/checkout/card")
def choose_card():
    response = redirect("/checkout/confirm")
    response.set_cookie("card", request.form["card_number"], secure=True, httponly=True)
    return response
