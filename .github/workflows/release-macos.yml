# Builds the macOS archives of a tag, tries the one for the runner's processor, and keeps both as an artifact of the run.
name: Release for macOS

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archives:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Go reads the version from the tags.
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - name: Test that sums are exact with this system's C++ library
        run: go test ./internal/platform/duck/... ./internal/platform/exact
      - name: Build the archives
        run: release/build.sh dist
      - name: Run the COVID pipeline from an archive
        run: |
          tar -xzf dist/etl_*_darwin_arm64.tar.gz -C "$RUNNER_TEMP" --strip-components 1
          cd "$RUNNER_TEMP"
          ./etl --version
          ./etl init trial
          ./etl -C trial run covid/latest/cases_deaths
      - uses: actions/upload-artifact@v5
        with:
          name: etl-macos
          path: dist
          if-no-files-found: error
