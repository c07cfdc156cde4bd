import sqlite3
import traceback

from flask import Flask

app = Flask(__name__)


@app.get("/stock")
def stock():
    try:
        return sqlite3.connect("shop.db").execute("SELECT sku FROM stock").fetchall()
    except sqlite3.Error:
        return {"error": traceback.format_exc()}, 500
