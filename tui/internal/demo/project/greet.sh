#!/bin/sh
# Greets people by name.
set -eu

usage() {
	echo "usage: greet.sh NAME..." >&2
	exit 2
}

# The greeting follows the hour of the day.
greeting() {
	if [ "$1" -lt 12 ]; then
		echo "Good mroning"
	elif [ "$1" -lt 18 ]; then
		echo "Good afternoon"
	else
		echo "Good evening"
	fi
}

[ $# -gt 0 ] || usage
hour=${HOUR:-$(date +%H)}

for name in "$@"; do
	echo "$(greeting "$hour"), $name."
done
