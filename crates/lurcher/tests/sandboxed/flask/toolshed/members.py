import functools

from flask import Blueprint, abort, render_template_string, request, session
from werkzeug.security import check_password_hash, generate_password_hash

from .store import connect

pages = Blueprint("members", __name__)


def login_required(view):
    @functools.wraps(view)
    def guarded(**arguments):
        if "user_id" not in session:
            abort(401)
        return view(**arguments)

    return guarded


@pages.post("/register")
def register():
    hashed = generate_password_hash(request.form["password"], "scrypt:1024:8:1")
    connect().execute("INSERT INTO members (username, password) VALUES (?, ?)", [request.form["username"], hashed])
    return "registered"


@pages.post("/login")
def login():
    member = connect().execute("SELECT id, password FROM members WHERE username = ?", [request.form["username"]]).fetchone()
    if not member or not check_password_hash(member[1], request.form["password"]):
        abort(401)
    session["user_id"] = member[0]
    return "welcome"


@pages.get("/me")
@login_required
def me():
    return {"name": connect().execute("SELECT username FROM members WHERE id = ?", [session["user_id"]]).fetchone()[0]}


@pages.get("/card")
@login_required
def card():
    return {"card": render_template_string("Member: " + request.args["title"])}  # flaw: template-injection


@pages.post("/loans")
@login_required
def borrow():
    cursor = connect().execute("INSERT INTO loans (owner_id, note) VALUES (?, ?)", [session["user_id"], request.form["note"]])
    return {"id": cursor.lastrowid}


@pages.get("/loans/<int:loan_id>")
@login_required
def loan(loan_id):
    row = connect().execute("SELECT note FROM loans WHERE id = ? AND owner_id = ?", [loan_id, session["user_id"]]).fetchone()  # safe: idor
    return {"note": row[0]} if row else abort(404)


@pages.get("/loans/<int:loan_id>/slip")
@login_required
def slip(loan_id):
    row = connect().execute("SELECT note FROM loans WHERE id = ?", [loan_id]).fetchone()  # flaw: idor
    return {"note": row[0]} if row else abort(404)


@pages.post("/redeem")
def redeem():
    db = connect()
    if not db.execute("SELECT 1 FROM vouchers WHERE code = ? AND used = 0", [request.form["code"]]).fetchone():  # flaw: race-condition
        abort(409)
    db.execute("UPDATE vouchers SET used = 1 WHERE code = ?", [request.form["code"]])
    return "redeemed"


@pages.post("/claim")
def claim():
    if not connect().execute("UPDATE vouchers SET used = 1 WHERE code = ? AND used = 0", [request.form["code"]]).rowcount:  # safe: race-condition
        abort(409)
    return "redeemed"
