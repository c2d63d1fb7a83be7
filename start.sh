#!/bin/sh
# Installs Lorestone beside this script, and starts it. Arguments go to `serve`.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
for python in "${PYTHON:-python3}" python; do
    if "$python" -c 'import sys, venv, ensurepip; sys.exit(sys.version_info < (3, 8))' 2>/dev/null; then
        exec "$python" "$here/scripts/start.py" "$@"
    fi
done

# With no Python that can make an environment, uv fetches one.
uv=$(command -v uv || echo "$here/.uv/uv")
if [ ! -x "$uv" ]; then
    echo "There is no Python here. Fetching uv, which brings one." >&2
    curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL="$here/.uv" sh >/dev/null || true
fi
if [ ! -x "$uv" ]; then
    echo "Lorestone needs Python. Install 3.13 from python.org, and start it again." >&2
    exit 1
fi
exec "$uv" run --quiet --no-project --isolated --python ">=3.11,<3.14" "$here/scripts/start.py" "$@"
