# lurcher's GitLab job. Include this file and set LURCHER_SOURCE and LURCHER_REF; docs/ci.md has the rest.
lurcher:
  stage: test
  image: rust:1.95
  needs: []
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  cache:
    key: lurcher-$LURCHER_REF
    paths: [.lurcher-cache]
    when: always
  script:
    - command -v jq >/dev/null || { apt-get update -qq && apt-get install -y -qq jq; }
    - tools=$(mktemp -d)
    - git -C "$tools" init --quiet
    - git -C "$tools" fetch --quiet --depth 1 "${LURCHER_SOURCE:?set it to the git URL of lurcher}" "${LURCHER_REF:?set it to a tag or commit of lurcher}"
    - git -C "$tools" checkout --quiet FETCH_HEAD
    # A program that the project itself committed to the cache's folder is never run.
    - |
      if [ -z "${LURCHER:-}" ]; then
        cache=$CI_PROJECT_DIR/.lurcher-cache
        [ -z "$(git ls-files .lurcher-cache)" ] || rm -rf "$cache"
        export LURCHER="$cache/bin/lurcher"
        [ -x "$LURCHER" ] || (cd "$tools" && cargo install --locked --path crates/lurcher --root "$cache")
        echo 'Signature: 8a477f597d28d172789f06886806bc55' >"$cache/CACHEDIR.TAG"
      fi
    - bash "$tools/integrations/gitlab.sh"
  artifacts:
    when: always
    expose_as: lurcher report
    paths: [lurcher-reports/report.html]
    reports:
      sast: lurcher-reports/gl-sast-report.json
      codequality: lurcher-reports/gl-code-quality-report.json
