import os

from flask import Flask


def create_app():
    app = Flask(__name__)
    app.secret_key = os.environ["SECRET_KEY"]

    from . import catalogue, members

    app.register_blueprint(catalogue.pages, url_prefix="/catalogue")
    app.register_blueprint(members.pages, url_prefix="/members")
    return app
