import pricing
from flask import Flask, request

app = Flask(__name__)


@app.get("/quote")
def quote():
    return {"total": pricing.with_discount(100, request.args["percent"])}
