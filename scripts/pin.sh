#!/bin/sh
# Write requirements.txt from pyproject.toml. Needs uv.
set -eu
cd "$(dirname "$0")/.."
{
    echo "# Generated from pyproject.toml by scripts/pin.sh, for Python 3.11 on Linux."
    # torch names its own GPU libraries, and a CPU build needs none of them.
    echo "torch==2.13.0" | uv pip compile pyproject.toml --constraints - --python-version 3.11 --no-annotate --no-header \
        --extra sbert --extra item2vec --extra cluster --extra s3 --extra postgres --extra test |
        grep -Ev '^(nvidia-|cuda-|triton=)'
} > requirements.txt
