#!/bin/sh
# Makes an environment beside this script, installs Lorestone into it, and serves. Arguments go to `serve`.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
"$here/scripts/install"
exec "$here/.venv/bin/lorestone" serve "$@"
