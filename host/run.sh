#!/usr/bin/env bash
# Runs looptick, as root if the runner allows: only then can it give the agent and
# the checks users of their own, who cannot read the job's token.
set -euo pipefail

if [ "$EUID" != 0 ] && [ "${LOOPTICK_SUDO:-}" != false ] && [ "${RUNNER_OS:-}" = Linux ] && sudo -n -E true 2>/dev/null; then
	# sudo replaces or drops these three even with -E.
	exec sudo -n -E env PATH="$PATH" HOME="$HOME" ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} "$LOOPTICK_PROGRAM" action
fi
exec "$LOOPTICK_PROGRAM" action
