#!/usr/bin/env bash
# The entry point of an unreleased copy's image. looptick is built here and not with the
# image, because only a running step can reach the Actions cache.
set -euo pipefail

# The job's settings are for its own commands, and name folders that are not root's to fill.
env -u LOOPTICK_PROGRAM -u GOPATH -u GOCACHE -u GOMODCACHE -u GOTMPDIR -u TMPDIR -u XDG_CACHE_HOME -u XDG_CONFIG_HOME HOME=/root \
	bash "$(dirname "$0")/build.sh" /usr/local/bin/looptick node
exec /usr/local/bin/looptick action
