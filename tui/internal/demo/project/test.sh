#!/bin/sh
set -eu

expect() {
	got=$(HOUR=$1 sh greet.sh "$2")
	[ "$got" = "$3" ] || { echo "FAIL: got '$got', want '$3'"; exit 1; }
	echo "ok: $got"
}

expect 15 Ada "Good afternoon, Ada."
expect 9 Ada "Good morning, Ada."
