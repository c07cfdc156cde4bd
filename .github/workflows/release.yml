# Publishes a release when a tag such as v0.1.0 is pushed. Started by hand, it builds and checks without publishing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: The tag names the version
        if: github.ref_type == 'tag'
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml && grep -qxF "## ${GITHUB_REF_NAME#v}" CHANGELOG.md
      # Ubuntu 24.04 keeps user namespaces from programs with no AppArmor profile, and the sandbox's tests need them.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test

  licences:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: packaging/licences
      - uses: actions/upload-artifact@v7
        with:
          name: licences
          path: LICENSE-THIRD-PARTY*
          if-no-files-found: error

  build:
    needs: licences
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own kind of machine, so that it can be run there.
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/lurcher${{ contains(matrix.target, 'windows') && '.exe' || '' }}
      # Users then need no Visual C++ runtime, and the build needs no assembler.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      AWS_LC_SYS_PREBUILT_NASM: "1"
      CC_x86_64_unknown_linux_musl: musl-gcc
      CC_aarch64_unknown_linux_musl: musl-gcc
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: pip install -r packaging/requirements.txt
      - uses: actions/download-artifact@v8
        with:
          name: licences

      # A static program suits every Linux, so its one wheel is tagged for both C libraries.
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          cp /usr/share/doc/musl/copyright LICENSE-THIRD-PARTY-MUSL.txt
          maturin build --release --target "$TARGET" --compatibility manylinux2014 musllinux_1_1 --out dist
          file "$PROGRAM" | grep -E 'static(ally|-pie) linked'
      - if: runner.os != 'Linux'
        run: maturin build --release --target "$TARGET" --out dist
      - if: matrix.target == 'x86_64-unknown-linux-musl'
        run: maturin sdist --out dist

      - name: Check the wheel's program, and archive it
        run: |
          pip install dist/*.whl
          python -m zipfile --list dist/*.whl | grep -F licenses/LICENSE-THIRD-PARTY.txt
          packaging/check-program lurcher
          packaging/archive "$PROGRAM" "$TARGET" dist LICENSE-THIRD-PARTY*
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - run: sha256sum lurcher-* >SHA256SUMS
        working-directory: dist
      - run: |
          awk -v heading="## ${GITHUB_REF_NAME#v}" '/^## / { inside = $0 == heading; next } inside' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --title "lurcher ${GITHUB_REF_NAME#v}" --notes-file notes.md
        env:
          GH_TOKEN: ${{ github.token }}
