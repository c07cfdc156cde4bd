from flask import Flask, request
from flask_login import login_required
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db = SQLAlchemy()


class Room(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.Text)


@app.post("/rooms")
@login_required
def add_room():
    db.session.add(Room(name=request.json["name"]))
    db.session.commit()
    return "", 201


@app.delete("/rooms/<int:room_id>")
def remove_room(room_id):
    Room.query.filter_by(id=room_id).delete()
    db.session.commit()
    return "", 204
