import os

from flask import Blueprint, Response, current_app, g, jsonify, request, send_file, send_from_directory

from .auth import patient_required
from .models import Visit, db

visits = Blueprint("visits", __name__)


@visits.get("/")
@patient_required
def list_visits() -> Response:
    rows = Visit.query.filter_by(patient_id=g.patient.id).order_by(Visit.starts_at).limit(200)
    return jsonify([row.as_json() for row in rows])


@visits.get("/<int:visit_id>")
@patient_required
def show_visit(visit_id: int) -> Response:
    visit = Visit.query.filter_by(id=visit_id, patient_id=g.patient.id).first_or_404()
    return jsonify(visit.as_json())


@visits.post("/<int:visit_id>/cancel")
@patient_required
def cancel_visit(visit_id: int) -> Response:
    open_visit = Visit.query.filter_by(id=visit_id, patient_id=g.patient.id, state="booked")
    changed = open_visit.update({"state": "cancelled"})
    db.session.commit()
    return jsonify(cancelled=bool(changed))


@visits.get("/<int:visit_id>/attachment")
@patient_required
def attachment(visit_id: int) -> Response:
    visit = Visit.query.filter_by(id=visit_id, patient_id=g.patient.id).first_or_404()
    folder = os.path.join(current_app.config["ATTACHMENT_DIR"], str(visit.id))
    return send_from_directory(folder, request.args["name"], as_attachment=True)


@visits.get("/intake-form")
@patient_required
def intake_form() -> Response:
    return send_file(os.path.join(current_app.config["ATTACHMENT_DIR"], "intake.pdf"))
