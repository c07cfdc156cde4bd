"""The shop's queries."""

import sqlite3

Rows = list[tuple[object, ...]]

db = sqlite3.connect("petshop.db", check_same_thread=False)


def find_pets(name: str) -> Rows:
    query = f"SELECT name, price FROM pets WHERE name LIKE '%{name}%'"
    return db.execute(query).fetchall()


def list_pets(column: str) -> Rows:
    return db.execute(f"SELECT name, price FROM pets ORDER BY {column}").fetchall()


def find_order(order_id: int) -> Rows:
    return db.execute("SELECT * FROM orders WHERE id = ?", (order_id,)).fetchall()


def find_own_order(order_id: int, user_id: int) -> Rows:
    return db.execute("SELECT * FROM orders WHERE id = ? AND user_id = ?", (order_id, user_id)).fetchall()


def delete_own_order(order_id: int, user_id: int) -> None:
    db.execute("DELETE FROM orders WHERE id = ? AND user_id = ?", (order_id, user_id))
