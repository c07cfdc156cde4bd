import subprocess

from flask import Flask, request

app = Flask(__name__)


@app.get("/history")
def history():
    log = subprocess.check_output(["git", "log", request.args["path"]], text=True)
    return {"log": log}
