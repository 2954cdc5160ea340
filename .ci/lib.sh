# Shared by the scripts in this folder, which source it.
# shellcheck shell=bash

export LOOPTICK_TEST_TOOLS=${LOOPTICK_TEST_TOOLS:-/var/tmp/looptick-tools}

die() {
	echo "$0: $*" >&2
	exit 1
}

# need PROGRAM FIX
need() {
	command -v "$1" >/dev/null || die "$1 is not on PATH. $2"
}

# as_root ARGS... starts the calling script again through sudo, unless this is root.
as_root() {
	[ "$(uname -s)" = Linux ] || die "this needs Linux. Elsewhere, run: go test ./..."
	[ "$(id -u)" != 0 ] || return 0
	need sudo "Run this script as root: it installs packages, makes namespaces and builds an image."
	exec sudo env PATH="$PATH" LOOPTICK_TEST_TOOLS="$LOOPTICK_TEST_TOOLS" \
		GOPROXY="$(go env GOPROXY)" GOTOOLCHAIN="$(go env GOTOOLCHAIN)" \
		CGO_ENABLED="$(go env CGO_ENABLED)" GOFLAGS="$(go env GOFLAGS)" bash ".ci/${0##*/}" "$@"
}
