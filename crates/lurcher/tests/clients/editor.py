"""Edits a project through pygls, whose types follow the protocol's own model, by push and by pull."""

import asyncio
import sys
import tempfile
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from pygls.workspace import TextDocument

VIEWS = """from flask import Flask, request
from pets import find

app = Flask(__name__)

@app.get("/pets")
def search():
    return {"🐕": find("rex")}
"""
PETS = """import sqlite3

db = sqlite3.connect("pets.db")

def find(name):
    return {"🐕": db.execute(f"SELECT * FROM pet WHERE name = '{name}'").fetchall()}
"""


def capabilities(pulls: bool) -> lsp.ClientCapabilities:
    return lsp.ClientCapabilities(
        text_document=lsp.TextDocumentClientCapabilities(
            diagnostic=lsp.DiagnosticClientCapabilities() if pulls else None,
            hover=lsp.HoverClientCapabilities(content_format=[lsp.MarkupKind.Markdown]),
        ),
        workspace=lsp.WorkspaceClientCapabilities(
            diagnostics=lsp.DiagnosticWorkspaceClientCapabilities(refresh_support=pulls),
            workspace_edit=lsp.WorkspaceEditClientCapabilities(document_changes=True),
        ),
    )


async def check(binary: str, root: Path, pulls: bool) -> None:
    client, news = LanguageClient("tests", "1"), asyncio.Event()
    pushed: dict[str, list[lsp.Diagnostic]] = {}

    @client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def keep(params: lsp.PublishDiagnosticsParams) -> None:
        pushed[params.uri] = list(params.diagnostics)
        news.set()

    @client.feature(lsp.WORKSPACE_DIAGNOSTIC_REFRESH)
    def refresh(_: None) -> None:
        news.set()

    async def until(document: TextDocument, count: int) -> list[lsp.Diagnostic]:
        while True:
            news.clear()
            shown = pushed.get(document.uri)
            if pulls:
                asked = lsp.DocumentDiagnosticParams(lsp.TextDocumentIdentifier(document.uri))
                report = await client.text_document_diagnostic_async(asked)
                assert isinstance(report, lsp.RelatedFullDocumentDiagnosticReport)
                shown = list(report.items)
            if shown is not None and len(shown) == count:
                return shown
            await news.wait()

    def retype(document: TextDocument, text: str) -> None:
        changes = [lsp.TextDocumentContentChangeWholeDocument(text)]
        client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(lsp.VersionedTextDocumentIdentifier(2, document.uri), changes)
        )

    await client.start_io(binary, "lsp")
    folders = [lsp.WorkspaceFolder(root.as_uri(), root.name)]
    greeting = await client.initialize_async(lsp.InitializeParams(capabilities(pulls), workspace_folders=folders))
    assert (greeting.capabilities.diagnostic_provider is not None) == pulls
    client.initialized(lsp.InitializedParams())
    views, pets = TextDocument((root / "views.py").as_uri(), VIEWS), TextDocument((root / "pets.py").as_uri(), PETS)
    for document in [views, pets]:
        item = lsp.TextDocumentItem(document.uri, "python", 1, document.source)
        client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
    await until(pets, 0)

    retype(views, VIEWS.replace('"rex"', 'request.args["name"]'))
    [finding] = await until(pets, 1)
    assert (finding.code, finding.severity) == ("sql-injection", lsp.DiagnosticSeverity.Error)
    assert finding.related_information and finding.related_information[0].location.uri == views.uri

    at_handler = lsp.HoverParams(lsp.TextDocumentIdentifier(views.uri), lsp.Position(6, 5))
    hover = await client.text_document_hover_async(at_handler)
    assert hover and isinstance(hover.contents, lsp.MarkupContent) and "Reach: anonymous" in hover.contents.value

    asked = lsp.CodeActionParams(lsp.TextDocumentIdentifier(pets.uri), finding.range, lsp.CodeActionContext([finding]))
    [patch, *_] = await client.text_document_code_action_async(asked) or []
    assert isinstance(patch, lsp.CodeAction) and patch.edit and patch.edit.document_changes
    [change] = patch.edit.document_changes
    assert isinstance(change, lsp.TextDocumentEdit) and change.text_document.version == 1
    for edit in reversed(change.edits):
        assert isinstance(edit, lsp.TextEdit)
        pets.apply_change(lsp.TextDocumentContentChangePartial(edit.range, edit.new_text))
    assert ': db.execute("SELECT * FROM pet WHERE name = ?", (str(name),)).fetchall()' in pets.source, pets.source
    retype(pets, pets.source)
    await until(pets, 0)

    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    print(f"language server: found and patched a flaw by {'pull' if pulls else 'push'}")


def main() -> None:
    with tempfile.TemporaryDirectory(suffix=" chenil à") as root:
        Path(root, "views.py").write_text(VIEWS, encoding="utf-8")
        Path(root, "pets.py").write_text(PETS, encoding="utf-8")
        for pulls in [False, True]:
            asyncio.run(asyncio.wait_for(check(sys.argv[1], Path(root), pulls), 120))


if __name__ == "__main__":
    main()
