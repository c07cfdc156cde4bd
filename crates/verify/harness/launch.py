"""Starts a Python application inside the sandbox, and notes which watched lines it runs.

It judges nothing. The harness, in another process, sends the requests and reads the notes.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import runpy
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from socketserver import ThreadingMixIn
from types import FrameType
from typing import Any, NoReturn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

ORDERS: dict[str, Any] = json.loads(os.environ.pop("LURCHER_LAUNCH"))
NOTES = Path(ORDERS["notes"])
# Long enough for every concurrent call to catch up, even on a busy machine.
PAUSE_SECONDS = 0.2
FACTORIES = ("create_app", "make_app", "get_app", "build_app", "create_application", "get_application", "app_factory")


def note_lines() -> None:
    watched: dict[str, list[tuple[int, int, int]]] = {}
    for index, lines in enumerate(ORDERS["watch"]):
        watched.setdefault(lines["file"], []).append((index, lines["first"], lines["last"]))

    def on_call(called: FrameType, _event: str, _: object) -> Any:
        if called.f_code.co_filename not in watched:
            return None
        furthest = 0

        def on_line(frame: FrameType, event: str, _: object) -> Any:
            nonlocal furthest
            for index, first, last in watched[frame.f_code.co_filename]:
                if event == "line" and first <= frame.f_lineno <= last:
                    (NOTES / f"ran-{index}").touch()
                    # A thread may be paused anywhere. Doing so once at each line makes a narrow race show every time.
                    if frame.f_lineno > furthest and (NOTES.parent / "racing").exists():
                        furthest = frame.f_lineno
                        time.sleep(PAUSE_SECONDS)
            return on_line

        return on_line

    threading.settrace(on_call)
    sys.settrace(on_call)


def stack() -> str:
    return "".join(f"{frame.f_code.co_filename}:{line}:\n" for frame, line in traceback.walk_stack(sys._getframe()))


def note_caller() -> None:
    """Notes which lines touch a marker, so that one flaw's effect is not put down to another."""
    with (NOTES / "callers").open("a") as callers:
        callers.write(stack())


def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("subprocess.Popen", "os.system", "os.posix_spawn"):
        os.putenv("LURCHER_CALLER", stack())
    elif event == "open" and ORDERS["markers"] in str(arguments[0]):
        if os.path.abspath(str(arguments[0])).startswith(ORDERS["markers"]):
            note_caller()
    elif event == "socket.connect" and tuple(arguments[1])[1:2] == (ORDERS["port"],):
        note_caller()


def note_rows() -> None:
    """Gives SQLite a function that shows the harness a row which a query fetches and the application never returns."""
    modules = [importlib.import_module(name) for name in ("sqlite3", "sqlite3.dbapi2")]
    real_connect = modules[0].connect

    def fetched(value: object) -> str:
        note_caller()
        (NOTES / "row").write_text(str(value))
        return str(value)

    def connect(*arguments: Any, **options: Any) -> Any:
        connection = real_connect(*arguments, **options)
        connection.create_function("lurcher_fetched", 1, fetched)
        return connection

    for module in modules:
        vars(module)["connect"] = connect


def listen(server: socket.socket, *backlog: int) -> None:
    super(socket.socket, server).listen(*backlog)
    if server.family in (socket.AF_INET, socket.AF_INET6):
        host, port = server.getsockname()[:2]
        (NOTES.parent / "address").write_text(f"[::1]:{port}\n" if ":" in host else f"127.0.0.1:{port}\n")


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def serve(app: Any, *_: object, factory: bool = False, **_options: object) -> NoReturn:
    """Stands in for every development server, whose reloader would run the application out of sight."""
    if isinstance(app, str):
        module, name = app.split(":")
        app = getattr(importlib.import_module(module), name)
    app = app() if factory else app
    with suppress(Exception):
        paths = [rule.rule for rule in app.url_map.iter_rules()] if hasattr(app, "url_map") else app.openapi()["paths"]
        (NOTES.parent / "paths").write_text("\n".join(paths))
    if inspect.iscoroutinefunction(type(app).__call__) or inspect.iscoroutinefunction(app):
        uvicorn = importlib.import_module("uvicorn")
        uvicorn.Server(uvicorn.Config(app, port=0, loop="asyncio", log_level="warning")).run()
        raise RuntimeError("The server stopped.")
    if hasattr(app, "app_context"):
        app.config["WTF_CSRF_ENABLED"] = False
        if "sqlalchemy" in app.extensions:
            with app.app_context(), suppress(Exception):
                app.extensions["sqlalchemy"].create_all()
    make_server("127.0.0.1", 0, app, Server, QuietHandler).serve_forever()
    raise RuntimeError("The server stopped.")


def serve_django(*_: object) -> NoReturn:
    settings = importlib.import_module("django.conf").settings
    scratch = {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": {"timeout": 20}}
    settings.DATABASES = {name: {**scratch, "NAME": f"/tmp/{name}.sqlite3"} for name in settings.DATABASES}
    settings.ALLOWED_HOSTS, settings.SECURE_SSL_REDIRECT, settings.DEBUG = ["*"], False, False
    app = importlib.import_module("django.core.wsgi").get_wsgi_application()
    if settings.DATABASES:
        importlib.import_module("django.core.management").call_command("migrate", run_syncdb=True, verbosity=0)
    signals = importlib.import_module("django.core.signals")
    signals.got_request_exception.connect(lambda **_: traceback.print_exc(), weak=False)

    def with_login(environ: dict[str, Any], respond: Callable[..., object]) -> Any:
        """Few Django sites let anyone sign up, so this logs a new, ordinary user in as Django's own tests do."""
        path, _, name = environ["PATH_INFO"].rpartition("/")
        if path != ORDERS["django_login"]:
            return app(environ, respond)
        users = importlib.import_module("django.contrib.auth").get_user_model()
        client = importlib.import_module("django.test").Client()
        client.force_login(users.objects.create(**{users.USERNAME_FIELD: name}))
        respond("200 OK", [("Set-Cookie", cookie.OutputString()) for cookie in client.cookies.values()])
        return [b""]

    serve(with_login)


def replace(module: str, owner: str, name: str, function: Callable[..., object]) -> None:
    with suppress(ImportError):
        loaded = importlib.import_module(module)
        setattr(getattr(loaded, owner) if owner else loaded, name, function)


def module_name(file: Path) -> str:
    """Also puts the folders that the application may import from on the path."""
    top = file.parent
    while (top / "__init__.py").exists():
        top = top.parent
    folders = [top]
    if Path.cwd() in file.parents:
        folders += [Path.cwd(), Path.cwd() / "src"]
        # A package needs no __init__.py, and then only its relative imports tell that it is one.
        if top == file.parent and b"from ." in file.read_bytes():
            top = Path.cwd()
    sys.path[:1] = map(str, [*folders, file.parent] if file.name != "__init__.py" else folders)
    return ".".join(file.relative_to(top).with_suffix("").parts).removesuffix(".__init__")


def find_app(names: dict[str, Any]) -> Any:
    for value in [names.get("app"), names.get("application"), *names.values()]:
        kinds = {kind.__name__ for kind in type(value).__mro__}
        if kinds & {"Flask", "Quart", "Starlette", "Bottle", "WSGIHandler", "ASGIHandler"}:
            return value
    for name in ("app", "application"):
        if callable(names.get(name)):
            return names[name]
    for name in FACTORIES:
        if callable(names.get(name)):
            return names[name]()
    sys.exit("The file has no application, and no factory such as create_app().")


def main() -> None:
    file = Path(ORDERS["file"])
    name, source = module_name(file), file.read_bytes()
    sys.argv = [str(file)]
    replace("socket", "socket", "listen", listen)
    if b"DJANGO_SETTINGS_MODULE" in source:
        replace("django.core.management", "", "execute_from_command_line", serve_django)
    if b".run(" in source:
        replace("flask", "Flask", "run", serve)
    if b"uvicorn" in source:
        replace("uvicorn", "", "run", serve)
    with suppress(ImportError):
        note_rows()
    sys.addaudithook(on_audit)
    note_lines()
    names: dict[str, Any] = {}
    # Such a block often makes the database before it serves. If it is a command line instead, it exits.
    if b"__main__" in source or file.suffix != ".py":
        with suppress(SystemExit):
            if "." in name:
                names = runpy.run_module(name, run_name="__main__", alter_sys=True)
            else:
                names = runpy.run_path(str(file), run_name="__main__")
    serve(find_app(names or vars(importlib.import_module(name))))


main()
