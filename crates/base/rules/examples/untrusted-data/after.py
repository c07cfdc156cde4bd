import pricing
from flask import Flask, request

app = Flask(__name__)


@app.get("/quote")
def quote():
    percent = 10 if request.args.get("offer") == "spring" else 0
    return {"total": pricing.with_discount(100, percent)}
