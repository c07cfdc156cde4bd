- id: lurcher
  name: lurcher
  description: Stops a commit that introduces a flaw of high or critical severity. Needs lurcher on the PATH.
  language: system
  entry: lurcher scan --diff HEAD
  args: [--fail-on, high]
  require_serial: true
  # A commit that only deletes a file can remove a guard.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
