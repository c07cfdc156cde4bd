import yaml
from flask import Flask, request

app = Flask(__name__)


@app.post("/pipelines/check")
def check():
    pipeline = yaml.load(request.data, Loader=yaml.UnsafeLoader)
    return {"steps": len(pipeline["steps"])}
