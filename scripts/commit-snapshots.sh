#!/usr/bin/env bash
# Source this file to get:
#
#   commit_and_push_snapshots MESSAGE FILE...
#
# It commits and pushes the listed descriptors and nothing else, and fails if
# that fails. Files are named from the workspace's root, wherever it is called.
# Flags of 'etl commit', such as --check, may stand among them.

etl_workspace="$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)"

commit_and_push_snapshots() {
  etl -C "$etl_workspace" commit -m "${1-}" "${@:2}"
}
