name: lurcher
description: Finds the security flaws that a pull request introduces, annotates their lines and keeps one comment up to date.

inputs:
  path:
    description: The folder to scan.
    default: .
  base:
    description: Report only what is new since this revision. By default, a pull request's or merge queue's base.
    default: ""
  fail-on:
    description: Fail for a new engine finding of this severity or higher (low, medium, high, critical), or none.
    default: high
  fail-on-incomplete:
    description: Fail when the scan is incomplete.
    default: "true"
  comment:
    description: Keep one comment on the pull request up to date. Needs the permission to write to pull requests.
    default: "true"
  upload-sarif:
    description: Upload a complete scan of the whole project to code scanning. Needs the permission to write security events and, in a private repository, to read actions.
    default: "false"
  server:
    description: The address of a lurcher server, whose triage the scan applies.
    default: ""
  server-token:
    description: An API token of that server. Uploads need the triager role.
    default: ""
  upload-scan:
    description: Send the scan to that server.
    default: "true"
  arguments:
    description: More arguments for `lurcher scan`, separated by white space.
    default: ""
  program:
    description: An installed lurcher to run. By default it is downloaded from the release that the action's tag names, or else built and cached.
    default: ""
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}

outputs:
  reports:
    description: The folder that holds report.json, report.md and report.html.
    value: ${{ steps.scan.outputs.reports }}
  complete:
    description: Whether the scan was complete.
    value: ${{ steps.scan.outputs.complete }}
  blocking:
    description: How many findings fail the job.
    value: ${{ steps.scan.outputs.blocking }}

runs:
  using: composite
  steps:
    # Only a version's tag names a release. A branch or a commit is built, so that it runs exactly what it pins.
    - id: release
      if: inputs.program == ''
      shell: bash
      run: |
        [[ $REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]] || exit 0
        address=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF
        if bash "$GITHUB_ACTION_PATH/integrations/download.sh" "$address" "$RUNNER_TEMP/lurcher/bin"; then
          echo "downloaded=true" >> "$GITHUB_OUTPUT"
        else
          echo "::warning::lurcher $REF could not be downloaded, so it is built from source."
        fi
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}

    - id: source
      if: inputs.program == '' && steps.release.outputs.downloaded != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        hash=$(find Cargo.toml Cargo.lock crates specs -type f -exec shasum -a 256 {} + | sort | shasum -a 256)
        echo "hash=${hash%% *}" >> "$GITHUB_OUTPUT"

    - id: cache
      if: steps.source.outputs.hash != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/lurcher
        key: lurcher-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    # Built from its own folder, so that the scanned project's cargo settings have no say.
    - if: steps.source.outputs.hash != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path crates/lurcher --root "$RUNNER_TEMP/lurcher"

    # Saved now, because a job that a finding fails would not save it at its end.
    - if: steps.source.outputs.hash != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/lurcher
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: scan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/integrations/github.sh"
      env:
        LURCHER: ${{ inputs.program || format('{0}/lurcher/bin/lurcher', runner.temp) }}
        LURCHER_PATH: ${{ inputs.path }}
        LURCHER_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        LURCHER_FAIL_ON: ${{ inputs.fail-on }}
        LURCHER_FAIL_ON_INCOMPLETE: ${{ inputs.fail-on-incomplete }}
        LURCHER_ARGUMENTS: ${{ inputs.arguments }}
        LURCHER_UPLOAD: ${{ inputs.upload-sarif }}
        LURCHER_SERVER: ${{ inputs.server }}
        LURCHER_TOKEN: ${{ inputs.server-token }}
        LURCHER_UPLOAD_SCAN: ${{ inputs.upload-scan }}
        LURCHER_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        LURCHER_PULL_REQUEST: ${{ github.event.pull_request.number }}
        LURCHER_COMMENT_TOKEN: ${{ inputs.comment == 'true' && inputs.token || '' }}

    - if: ${{ !cancelled() && steps.scan.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.scan.outputs.sarif }}
