import uuid

from flask import Flask, abort, request

app = Flask(__name__)


@app.post("/photos")
def upload():
    photo = request.files["photo"]
    if not photo.filename.endswith(".jpg"):
        abort(415)
    photo.save(f"static/photos/{uuid.uuid4()}.jpg")
    return "", 201
