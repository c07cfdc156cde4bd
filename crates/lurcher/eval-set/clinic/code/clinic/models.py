from flask_sqlalchemy import SQLAlchemy

db = SQLAlchemy()


class Patient(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(120), nullable=False)
    token_digest = db.Column(db.String(64), unique=True, nullable=False)


class Visit(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    patient_id = db.Column(db.ForeignKey("patient.id"), nullable=False)
    starts_at = db.Column(db.DateTime, nullable=False)
    summary = db.Column(db.Text, default="")
    state = db.Column(db.String(16), default="booked")

    def as_json(self) -> dict[str, object]:
        return {"id": self.id, "starts_at": self.starts_at.isoformat(), "summary": self.summary, "state": self.state}
