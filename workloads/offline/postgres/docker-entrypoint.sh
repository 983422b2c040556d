#!/bin/bash
# Honours POSTGRES_PASSWORD, POSTGRES_USER, POSTGRES_DB, PGDATA and /docker-entrypoint-initdb.d/*.sql.
set -euo pipefail
shopt -s nullglob

[[ $1 == postgres ]] || exec "$@"

if [[ $EUID == 0 ]]; then
  install -d -o postgres -g postgres -m 700 "$PGDATA"
  install -d -o postgres -g postgres /var/run/postgresql
  exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi

if [[ ! -s $PGDATA/PG_VERSION ]]; then
  : "${POSTGRES_PASSWORD:?must be set}"
  user=${POSTGRES_USER:-postgres}
  database=${POSTGRES_DB:-$user}
  sql() { psql --no-psqlrc --set ON_ERROR_STOP=1 --username "$user" "$@"; }

  initdb --no-sync --username "$user" --pwfile <(printf '%s\n' "$POSTGRES_PASSWORD") --auth-local trust --auth-host trust
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"

  # No TCP until the scripts have run, so that no client sees half a schema.
  pg_ctl --wait --options "-c listen_addresses=''" start
  [[ $database == postgres ]] || sql --dbname postgres --set name="$database" <<<'CREATE DATABASE :"name"'
  for script in /docker-entrypoint-initdb.d/*.sql; do
    sql --dbname "$database" --file "$script"
  done
  pg_ctl --wait --mode fast stop
fi

exec "$@"
