from flask import Flask, abort, render_template, request

app = Flask(__name__)


@app.get("/reports")
def reports():
    if request.cookies.get("role") != "manager":
        abort(403)
    return render_template("reports.html")
