#!/usr/bin/env bash
# Pull WHO's COVID-19 cases and deaths, and push the new pin if what depends on it builds.
# A release that looks wrong is held for review instead, and the exit code is then 3.
# Copy this file for a job that needs more than 'etl autoupdate' does.
set -Eeuo pipefail

CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."
# shellcheck source=/dev/null
source scripts/commit-snapshots.sh

start=$SECONDS

# The job owns these files, and can commit no others.
snapshot_files=(
  snapshots/covid/latest/cases_deaths.csv.dvc
)

# A failure or a hold puts them back, so that the next pull is not judged against data that was refused.
# Lines that start with --- open a Buildkite log group, and ^^^ +++ expands the one that failed.
before=$(mktemp)
trap 'rm -f "$before"' EXIT
tar -cf "$before" "${snapshot_files[@]}"
trap 'tar -xmf "$before"; echo "^^^ +++"' ERR

echo "--- Pull COVID-19 cases and deaths"
# The commit uploads the bytes, once the remote has confirmed which store they belong in.
etl snapshot covid/latest/cases_deaths --no-upload

echo "--- Check, commit and push"
commit_and_push_snapshots "Update COVID-19 cases and deaths" --check "${snapshot_files[@]}"

echo "--- Done in $((SECONDS - start)) seconds"
