#!/usr/bin/env bash
# The GitLab job's scan: the Code Quality and SAST reports, and the note on the merge request.
set -euo pipefail

reports=$(mktemp -d)
token_header="PRIVATE-TOKEN:"
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# A pipeline on the merged result holds all of the target branch; one on the source branch only its merge base.
: "${LURCHER_BASE:=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}}"

# Not the merge request's own name for its branch, which in a fork may well be `main`.
branch=${CI_MERGE_REQUEST_IID:+merge-requests/$CI_MERGE_REQUEST_IID}
export LURCHER_BRANCH=${LURCHER_BRANCH:-${branch:-${CI_COMMIT_REF_NAME:-}}}
export LURCHER_DEFAULT_BRANCH=${LURCHER_DEFAULT_BRANCH:-${CI_DEFAULT_BRANCH:-}}

# The project could have committed reports of its own under this name.
artifacts=$CI_PROJECT_DIR/lurcher-reports
rm -rf "$artifacts"

scan --format text --link-base "$CI_PROJECT_URL/-/blob/$CI_COMMIT_SHA"
scan_whole gitlab "$reports/gl-sast-report.json" || true

# Code Quality is how a merge request lists findings by line on every plan. It too calls what is absent fixed.
if [[ -f $reports/gl-sast-report.json ]]; then
  jq '[.vulnerabilities[] | {
    description: .name,
    check_name: .identifiers[0].value,
    fingerprint: .id,
    severity: ({Critical: "blocker", High: "critical", Medium: "major"}[.severity] // "minor"),
    location: {path: .location.file, lines: {begin: .location.start_line}}
  }]' "$reports/gl-sast-report.json" >"$reports/gl-code-quality-report.json"
fi

if [[ -n $token && -n ${CI_MERGE_REQUEST_IID:-} ]]; then
  notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
  {
    user=$(call "$CI_API_V4_URL/user" | jq --exit-status '.id | numbers') &&
      keep_comment "$notes" PUT "$notes" ".author.id == $user"
  } || echo "Could not write the note. LURCHER_COMMENT_TOKEN needs the api scope and the Reporter role." >&2
fi

rm -f "$reports/comment.json"
mv "$reports" "$artifacts"
conclude
