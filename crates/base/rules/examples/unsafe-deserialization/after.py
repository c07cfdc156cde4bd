import yaml
from flask import Flask, request

app = Flask(__name__)


@app.post("/pipelines/check")
def check():
    pipeline = yaml.safe_load(request.data)
    return {"steps": len(pipeline["steps"])}
