#!/usr/bin/env bash
# Replaces the vendored chart library with a release from npm, which checks its integrity.
# Usage: internal/job/site/refresh-uplot.sh [VERSION]
set -euo pipefail

target="$(cd "$(dirname "$0")" && pwd)/assets/uplot"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

cd "$work"
archive="$(npm pack --silent --ignore-scripts "uplot@${1:-latest}")"
tar -xzf "$archive"
cp package/dist/uPlot.iife.min.js package/dist/uPlot.min.css "$target"
cp package/LICENSE "$target/LICENSE.txt"
echo "${archive%.tgz}" | tee "$target/VERSION.txt"
