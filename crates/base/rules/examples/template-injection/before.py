from flask import Flask, render_template_string, request

app = Flask(__name__)


@app.get("/hello")
def hello():
    return render_template_string("<p>Hello, " + request.args["name"] + "</p>")
