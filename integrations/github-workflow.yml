# Copy this to .github/workflows/lurcher.yml, and put lurcher's repository and a tag or commit after `uses:`.
name: lurcher

on:
  pull_request:
  merge_group:
  # A scan of the default branch also fills the cache that every pull request can then use.
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write
  # With `upload-sarif: true`, add these. A public repository needs only the first.
  # security-events: write
  # actions: read

concurrency:
  group: lurcher-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lurcher:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/lurcher@REF
