import sqlite3


def connect():
    return sqlite3.connect("toolshed.db", isolation_level=None)


def tools_like(name):
    query = f"SELECT id, name, price FROM tools WHERE name LIKE '%{name}%'"
    return connect().execute(query).fetchall()  # flaw: sql-injection


def tools_named(name):
    return connect().execute("SELECT id, name, price FROM tools WHERE name = ?", [name]).fetchall()  # safe: sql-injection
