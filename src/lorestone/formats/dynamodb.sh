#!/bin/sh
# Makes a DynamoDB table, if it is missing, and writes a Lorestone campaign's entries to it, without vectors.
#
#   sh promote.sh [TABLE]
#
# The aws CLI's own settings choose the account, the region and the endpoint. Running it again is safe.
set -eu

TABLE="${1:-lorestone}"
TRIES="${PROMOTE_TRIES:-6}"
export AWS_PAGER=""

case "$TABLE" in
  *[!A-Za-z0-9_.-]*) echo "A table's name has only letters, digits, _ . and -." >&2; exit 2 ;;
esac

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

if ! aws dynamodb create-table --table-name "$TABLE" --billing-mode PAY_PER_REQUEST \
  --attribute-definitions AttributeName=campaign,AttributeType=S AttributeName=id,AttributeType=S \
  --key-schema AttributeName=campaign,KeyType=HASH AttributeName=id,KeyType=RANGE \
  >/dev/null 2>"$work/error"; then
  grep -q ResourceInUseException "$work/error" || { cat "$work/error" >&2; exit 1; }
fi
aws dynamodb wait table-exists --table-name "$TABLE"

write_batch() {
  { printf '{"%s": [' "$TABLE"; cat; printf ']}'; } >"$work/batch.json"
  try=1
  while :; do
    aws dynamodb batch-write-item --request-items "file://$work/batch.json" \
      --query UnprocessedItems --output json >"$work/left.json"
    grep -q PutRequest "$work/left.json" || return 0
    if [ "$try" -ge "$TRIES" ]; then
      echo "DynamoDB left items unprocessed after $try tries, so $TABLE is incomplete. Run this again." >&2
      exit 1
    fi
    mv "$work/left.json" "$work/batch.json"
    sleep $(((1 << (try - 1)) - 1))
    try=$((try + 1))
  done
}

