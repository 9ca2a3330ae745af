#!/usr/bin/env bash
# Builds the archives into dist/release, beside the Lambda zips that task package has built.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

release=$PWD/dist/release
rm -rf "$release"
mkdir -p "$release"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Go takes the version from the tag, or else from the commit.
build() { CGO_ENABLED=0 go build -buildvcs=true -trimpath -ldflags "-s -w" -o "$1/" ./functions/redrive; }
build "$work"
version=$("$work/redrive" --version | cut -d ' ' -f 2)

for target in ${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64}; do
  name=redrive_${version}_${target/\//_}
  GOOS=${target%/*} GOARCH=${target#*/} build "$work/$name"
  cp -R LICENSE README.md CHANGELOG.md docs "$work/$name"
  if [[ $target == windows/* ]]; then
    (cd "$work" && zip -q -r "$release/$name.zip" "$name")
  else
    tar -C "$work" -czf "$release/$name.tar.gz" "$name"
  fi
done
for function in ingest retry list alert; do
  cp "dist/$function.zip" "$release/redrive-${function}_${version}_lambda_${LAMBDA_ARCH:-arm64}.zip"
done
cd "$release"
shasum -a 256 redrive* >checksums.txt
cat checksums.txt
