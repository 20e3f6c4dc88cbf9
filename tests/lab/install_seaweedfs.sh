#!/usr/bin/env bash
# Installs SeaweedFS, the S3 store of the lab tests, from conda-forge into .venv. Without it they skip.
set -euo pipefail
target="$(cd "$(dirname "$0")/../.." && pwd)/.venv/seaweedfs"

if [ -x "$target/bin/weed" ] || command -v weed >/dev/null; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba to install SeaweedFS with; the S3 tests will skip." >&2
elif ! micromamba create -q -y -p "$target" -c conda-forge seaweedfs >/dev/null; then
    echo "SeaweedFS could not be installed; the S3 tests will skip." >&2
fi
