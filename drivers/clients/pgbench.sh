#!/bin/sh
# Prints what pgbench did, and the rows that it left. Its two clients contend for one branch.
set -eu
bench() {
  echo "# $*"
  report=$(pgbench --random-seed 1 --no-vacuum --client 2 --transactions 15 "$@" 2>&1) || { echo "$report"; exit 1; }
  echo "$report" | grep '^number of'
  psql -X -c 'SELECT count(*), sum(abalance::bigint * aid) FROM pgbench_accounts' -c 'TABLE pgbench_branches' \
    -c 'SELECT count(*), sum(delta) FROM pgbench_history'
}

report=$(pgbench --initialize --quiet 2>&1) || { echo "$report"; exit 1; }
for protocol in simple extended prepared; do
  bench --protocol $protocol
done
for protocol in extended prepared; do
  bench --protocol $protocol --file clients/pipeline.pgbench
done
