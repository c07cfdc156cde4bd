import os

from flask import Flask

from .models import db
from .visits import visits


def create_app() -> Flask:
    app = Flask(__name__)
    app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["DATABASE_URL"]
    app.config["ATTACHMENT_DIR"] = os.environ["ATTACHMENT_DIR"]
    db.init_app(app)
    app.register_blueprint(visits, url_prefix="/visits")
    return app
