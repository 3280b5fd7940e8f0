#!/usr/bin/env bash
# Pull WHO's COVID-19 cases and deaths, and push the new pin, which starts the build.
# Copy this file for a job that needs more than 'etl autoupdate' does.
set -Eeuo pipefail

CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."
# shellcheck source=/dev/null
source scripts/commit-snapshots.sh

# Lines that start with --- open a Buildkite log group, and this one expands the group that failed.
trap 'echo "^^^ +++"' ERR
start=$SECONDS

echo "--- Pull COVID-19 cases and deaths"
etl snapshot covid/latest/cases_deaths

# The job owns these files, and can commit no others.
snapshot_files=(
  snapshots/covid/latest/cases_deaths.csv.dvc
)

echo "--- Commit and push"
commit_and_push_snapshots "Update COVID-19 cases and deaths" "${snapshot_files[@]}"

echo "--- Done in $((SECONDS - start)) seconds"
