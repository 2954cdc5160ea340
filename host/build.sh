#!/usr/bin/env bash
# Puts looptick at PROGRAM: from a release, from the Actions cache, or from source.
#
#   build.sh PROGRAM NODE
#
# It sets nothing for later steps, so the job's Go and PATH stay as they are.
set -euo pipefail
program=$1 node=$2
cd "$(dirname "$0")/.."

die() {
	echo "::error::$*"
	exit 3
}

case ${RUNNER_OS:-Linux} in
Linux | macOS) ;;
*) die "looptick does not run on $RUNNER_OS. Give the job a Linux or macOS runner." ;;
esac
command -v git >/dev/null || die "looptick needs git, which is not on PATH. Install it in an earlier step."

# The job's own Go comes first. Hosted runners keep others in their tool cache.
find_go() {
	command -v go && return
	printf '%s\n' "${RUNNER_TOOL_CACHE:-/nonexistent}"/go/*/*/bin/go | sort -V | tail -n 1
}

# download fetches the archive that a release's copy names in host/release, and checks it.
download() {
	local from dir arch archive want got
	from=$(cat host/release 2>/dev/null) || return 1
	case $(uname -m) in
	x86_64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) return 1 ;;
	esac
	archive=looptick_$(uname -s | tr '[:upper:]' '[:lower:]')_$arch.tar.gz
	dir=$(mktemp -d "$RUNNER_TEMP/looptick.XXXXXX")
	if ! curl --fail --silent --show-error --location --retry 3 --max-time 120 \
		--output "$dir/$archive" "$from/$archive" --output "$dir/checksums.txt" "$from/checksums.txt" || [ ! -s "$dir/$archive" ]; then
		echo "::warning::The release's archive could not be fetched, as from a private repository, so looptick is built from source."
		return 1
	fi
	want=$(awk -v name="$archive" '$2 == name { print $1 }' "$dir/checksums.txt")
	got=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$dir/$archive")
	[ "${got%% *}" = "$want" ] || die "$archive does not match the release's checksums.txt. Re-run the job; if that fails too, make the release again."
	tar -xzf "$dir/$archive" -C "$dir" looptick || die "$archive holds no looptick. Make the release again."
	mv "$dir/looptick" "$program"
}

cache() {
	NODE_OPTIONS='' NODE_USE_ENV_PROXY=1 "$node" --no-warnings host/cache.js "$1" "$program"
}

if [ -n "${LOOPTICK_PROGRAM:-}" ]; then
	[[ $program == /* && -f $program && -x $program ]] ||
		die "LOOPTICK_PROGRAM is not the absolute path of a program. Correct it, or unset it to have looptick built."
elif ! download && ! cache restore; then
	go=$(find_go)
	[ -x "$go" ] ||
		die "looptick is built with Go, which is not on PATH. Add actions/setup-go before this step, or set LOOPTICK_PROGRAM to a built looptick."
	echo "Building looptick."
	# The job's settings are for its own code, which may be for another system or an older Go.
	env -u GOROOT -u GOOS -u GOARCH -u GOAMD64 -u GOARM64 -u GOEXPERIMENT GOFLAGS=-buildvcs=false GOWORK=off GO111MODULE=on GOTOOLCHAIN=auto CGO_ENABLED=0 \
		"$go" build -trimpath -ldflags=-s -o "$program" ./cmd/looptick ||
		die "looptick could not be built. That takes Go $(sed -n 's/^go //p' go.mod), which Go 1.21 or later fetches by itself, and a module proxy. Or set LOOPTICK_PROGRAM to a built looptick."
	cache save || true
fi
