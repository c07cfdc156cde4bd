import sqlite3

from flask import Flask

app = Flask(__name__)


@app.get("/stock")
def stock():
    try:
        return sqlite3.connect("shop.db").execute("SELECT sku FROM stock").fetchall()
    except sqlite3.Error:
        app.logger.exception("Cannot list the stock")
        return {"error": "Try again later"}, 500
