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

- id: lurcher-build
  name: lurcher
  description: The same check, by a lurcher that pre-commit builds from this revision. Needs Rust and a C compiler.
  language: python
  entry: lurcher scan --diff HEAD
  args: [--fail-on, high]
  require_serial: true
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
