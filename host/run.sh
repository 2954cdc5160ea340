#!/usr/bin/env bash
# Runs looptick, as root if the runner allows: only then can it give the agent and
# the checks users of their own, who cannot read the job's token.
set -euo pipefail

if [ "$EUID" != 0 ] && [ "${LOOPTICK_SUDO:-}" != false ] && [ "${RUNNER_OS:-}" = Linux ] && sudo -n true 2>/dev/null; then
	# The variables go by a pipe: sudo-rs ignores -E, and any user can read a process's arguments.
	exec sudo -n "$LOOPTICK_PROGRAM" action --env-from-stdin < <(env -0)
fi
exec "$LOOPTICK_PROGRAM" action
