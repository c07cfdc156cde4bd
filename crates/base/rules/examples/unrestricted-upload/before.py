from flask import Flask, request
from werkzeug.utils import secure_filename

app = Flask(__name__)


@app.post("/photos")
def upload():
    photo = request.files["photo"]
    photo.save(f"static/photos/{secure_filename(photo.filename)}")
    return "", 201
