from flask import Flask, abort, render_template, session

app = Flask(__name__)


@app.get("/reports")
def reports():
    if session.get("role") != "manager":
        abort(403)
    return render_template("reports.html")
