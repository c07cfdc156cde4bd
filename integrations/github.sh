#!/usr/bin/env bash
# The GitHub Action's scan: annotations, the job summary, the comment and the SARIF to upload.
set -euo pipefail

reports=$(mktemp -d "$RUNNER_TEMP/lurcher-reports.XXXXXX")
token_header="Authorization: Bearer"
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# actions/checkout fetches one commit unless told otherwise. If this fails, the scan says what to do.
fetch_history() {
  local options=(--quiet --no-tags --no-recurse-submodules)
  [[ $(git -C "$LURCHER_PATH" rev-parse --is-shallow-repository) == true ]] || return 0
  git -C "$LURCHER_PATH" fetch "${options[@]}" --unshallow origin "$GITHUB_SHA" "$@"
}

if [[ -z $LURCHER_BASE && -n ${GITHUB_BASE_REF:-} ]]; then
  LURCHER_BASE=refs/remotes/origin/$GITHUB_BASE_REF
  fetch_history "+refs/heads/$GITHUB_BASE_REF:$LURCHER_BASE" || true
else
  # With no base too: the first scan after an upgrade of lurcher needs the commit that was scanned before it.
  fetch_history || true
fi

# Not the pull request's own name for its branch, which in a fork may well be `main`.
branch=${LURCHER_PULL_REQUEST:+pull/$LURCHER_PULL_REQUEST}
export LURCHER_BRANCH=${LURCHER_BRANCH:-${branch:-${GITHUB_REF_NAME:-}}}

scan --format github --link-base "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_SHA"
cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
printf 'reports=%s\ncomplete=%s\nblocking=%s\n' "$reports" "$complete" "$blocking" >>"$GITHUB_OUTPUT"

if [[ ${LURCHER_UPLOAD:-} == true ]] && scan_whole sarif "$reports/whole.sarif"; then
  echo "sarif=$reports/whole.sarif" >>"$GITHUB_OUTPUT"
fi

if [[ -n $token && -n ${LURCHER_PULL_REQUEST:-} ]]; then
  issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
  # A workflow's or an app's token is no user's, and writes as a bot.
  if user=$(call "$GITHUB_API_URL/user" 2>/dev/null | jq --exit-status '.id | numbers'); then
    is_ours=".user.id == $user"
  else
    is_ours='.user.type == "Bot"'
  fi
  keep_comment "$issues/$LURCHER_PULL_REQUEST/comments" PATCH "$issues/comments" "$is_ours" ||
    echo "::warning title=lurcher::Could not write the comment. It needs 'pull-requests: write', which a fork lacks."
fi

conclude
