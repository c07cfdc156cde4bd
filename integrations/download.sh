#!/usr/bin/env bash
# Downloads this machine's program from a release of lurcher, checks it against the release's checksums, and puts it
# in a folder. The address is that of the release's files, such as REPOSITORY/releases/download/v0.1.0.
# Usage: download.sh ADDRESS FOLDER
set -euo pipefail
address=${1:?usage: download.sh ADDRESS FOLDER} folder=${2:?name a folder for the program}

case $(uname -sm) in
  "Linux x86_64") target=x86_64-unknown-linux-musl ;;
  "Linux aarch64") target=aarch64-unknown-linux-musl ;;
  "Darwin x86_64") target=x86_64-apple-darwin ;;
  "Darwin arm64") target=aarch64-apple-darwin ;;
  MINGW*x86_64 | MSYS*x86_64) target=x86_64-pc-windows-msvc suffix=.exe ;;
  *)
    echo "error: no release is built for $(uname -sm); install lurcher with cargo" >&2
    exit 1
    ;;
esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
archive=lurcher-$target.tar.gz
for file in SHA256SUMS "$archive"; do
  curl --fail --silent --show-error --location --retry 3 --max-time 300 --output "$scratch/$file" "$address/$file"
done

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }
sum=$(sha256 <"$scratch/$archive")
if ! grep -qxF "${sum%% *}  $archive" "$scratch/SHA256SUMS"; then
  echo "error: $archive does not match $address/SHA256SUMS; nothing was installed" >&2
  exit 1
fi
tar -C "$scratch" -xzf - <"$scratch/$archive"
mkdir -p "$folder"
mv "$scratch/lurcher-$target/lurcher${suffix:-}" "$folder/"
