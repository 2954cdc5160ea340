#!/bin/sh
status=0
expect() {
	grep -qx "$1" .testignore && return
	got=$(sh leap.sh "$1")
	[ "$got" = "$2" ] || { echo "FAIL: year $1: got $got, want $2"; status=1; }
}
expect 2023 no
expect 2024 yes
expect 1900 no
expect 2000 yes
exit $status
