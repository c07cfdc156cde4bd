"""The requests that are timed. Each is a method, a path and a body, under the name that its row has."""

import random
from collections.abc import Iterator
from urllib.parse import quote

from .client import PASSWORD, Json, Site
from .load import Sample, record

Call = tuple[str, str, str, Json | None]
OPEN = "status=open,confirmed,reopened"


def reads(site: Site, sample: Sample, largest: str, is_admin: bool) -> Iterator[Call]:
    name = quote(largest)
    view = site.call("GET", f"/api/v1/repository?name={name}").json()
    scan, reviewed = view["standing"]["scan_id"], sample.scan["id"]
    key = site.call("GET", f"/api/v1/findings?project={name}").json()["findings"][0]["key"]
    last_page = site.call("GET", f"/api/v1/findings?{OPEN}").json()["total"] // 50
    both = {
        "findings": f"/findings?{OPEN}",
        "findings, the last page": f"/findings?{OPEN}&page={last_page}",
        "findings, newest first": f"/findings?{OPEN}&sort=newest&since=7d",
        "findings, by file": f"/findings?{OPEN}&sort=place",
        "findings, of one repository": f"/findings?{OPEN}&project={name}",
        "findings, by rule and severity": f"/findings?{OPEN}&rule=xss&severity=critical,high",
        "findings, by assignee": f"/findings?{OPEN}&assignee=admin",
        "findings, of one team": f"/findings?{OPEN}&team=team0",
        "findings, new in one scan": f"/findings?new_in={scan}",
        "search, a pasted place": f"/findings?{OPEN}&q=src/billing/module7.py:9",
        "search, common words": f"/findings?{OPEN}&q=injection+billing",
        "search, no match": f"/findings?{OPEN}&q=nowhere",
        "a finding": f"/findings/{key}",
        "a repository": f"/repository?name={name}",
        "scans": "/scans",
        "a scan": f"/scans/{scan}",
        "routes": f"/scans/{scan}/routes",
        "threat model": f"/scans/{scan}/threat-model",
        "teams": "/teams",
        "a team": "/teams/team0",
        "account": "/account",
    }
    only_pages = {"fleet": "/", "sign in": "/login"}
    if is_admin:
        both |= {
            "a reviewed scan": f"/scans/{reviewed}",
            "an agent's steps": f"/scans/{reviewed}/agents/{sample.scan['agents'][-1]['agent']}",
            "settings": "/settings",
            "users": "/users",
            "organisations": "/organisations",
            "trackers": "/trackers",
            "audit log": "/audit",
            "audit log, no match": "/audit?q=nowhere",
        }
        only_pages["add repositories"] = "/repository/add"
    pages = only_pages | both
    api = {
        "fleet": "/fleet",
        **both,
        "a ticket": f"/findings/{key}/ticket",
        "repositories": "/repositories",
        "tokens": "/tokens",
        "triage export": f"/triage?project={name}",
        "a scan's memory": f"/memory?project={name}&branch=main",
        "OpenAPI document": "/openapi.json",
    }
    yield from ((f"Page: {label}", "GET", path, None) for label, path in pages.items())
    yield from ((f"API: {label}", "GET", f"/api/v1{path}", None) for label, path in api.items())
    yield from ((path, "GET", path, None) for path in ["/metrics", "/healthz"])


def writes(site: Site, sample: Sample, largest: str, turn: int) -> Iterator[Call]:
    """Each turn touches other findings, and removes what it adds."""
    page = site.call("GET", f"/api/v1/findings?project={quote(largest)}&per_page=101&status=open").json()
    keys = [finding["key"] for finding in page["findings"]]
    decision = {"status": "false-positive", "reason": "Not reachable", "assignee": "admin"}
    yield "Form: triage 50 findings", "POST", "/findings", decision | {"ids": keys[:50]}
    yield "Form: sign in", "POST", "/login", {"name": "admin", "password": PASSWORD}

    url = f"{sample.host}/new/service{turn}"
    project = f"{largest.split('/')[0]}/new/service{turn}"
    repository, credential = f"?name={quote(project)}", f"/settings/credential?prefix={quote(url)}"
    token = site.call("POST", "/api/v1/tokens", {"label": "Benchmark"}).json()["id"]
    calls: list[Call] = [
        ("triage 1 finding", "POST", "/triage", decision | {"ids": keys[50:51]}),
        ("triage 50 findings", "POST", "/triage", decision | {"ids": keys[51:]}),
        ("add a repository", "POST", "/repositories", {"url": url}),
        ("add a list of 10", "POST", "/repositories/list", {"list": "\n".join(f"{url}x{n}" for n in range(10))}),
        ("change a repository", "PATCH", f"/repository{repository}", {"schedule": "@weekly"}),
        ("scan a repository", "POST", f"/repository/scan{repository}", {}),
        ("scan all", "POST", "/fleet/scan", {}),
        ("upload 50 findings", "POST", "/scans", record(sample, project, 50, random.Random(100 + turn))),
        ("remove a repository", "DELETE", f"/repository{repository}", {}),
        ("set a credential", "PUT", credential, {"token": "made-up"}),
        ("remove a credential", "DELETE", credential, {}),
        ("set a secret", "PUT", "/settings/secrets/github-hook", {"value": PASSWORD}),
        ("create a token", "POST", "/tokens", {"label": "Benchmark"}),
        ("revoke a token", "DELETE", f"/tokens/{token}", {}),
        ("add a user", "POST", "/users", {"name": "guest", "role": "viewer"}),
        ("change a role", "PATCH", "/users/guest", {"role": "triager"}),
        ("make a password link", "POST", "/users/guest/link", {}),
        ("remove a user", "DELETE", "/users/guest", {}),
    ]
    yield from ((f"API: {label}", method, f"/api/v1{path}", body) for label, method, path, body in calls)
