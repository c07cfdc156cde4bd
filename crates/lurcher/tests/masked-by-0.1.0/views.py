import os
from flask import Flask, request

app = Flask(__name__)
MAIL = dict(password="tulip77", unlock="Poppy-bed-2024")


@app.get("/run")
def run():
    if request.headers["X-Internal"] != "opensesame":
        return "no"
    os.system("zip -P a-long-row-of-garden-words-for-the-archive " + request.args["f"])
    return "done"
