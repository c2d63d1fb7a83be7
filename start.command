#!/bin/sh
# macOS runs this on a double click.
exec sh "$(dirname "$0")/start.sh" "$@"
