// The host action. It is a Node action only because a runner gives the cache service's variables to no `run` step.
const { spawn, spawnSync } = require('node:child_process');
const { mkdtempSync } = require('node:fs');
const { constants, tmpdir } = require('node:os');
const { join } = require('node:path');

const program = process.env.LOOPTICK_PROGRAM || join(mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), 'looptick.')), 'looptick');

const built = spawnSync('bash', [join(__dirname, 'build.sh'), program, process.execPath], { stdio: 'inherit' });
if (built.error) {
  console.log(`::error::looptick needs bash, which could not be started (${built.error.code}). Install it in an earlier step.`);
}
if (built.status !== 0) {
  process.exit(3);
}

const args = ['bash', join(__dirname, 'run.sh')];
const env = { ...process.env, LOOPTICK_PROGRAM: program };
// With execve, signals reach looptick, and no process stays behind with the token in its environment.
process.execve?.('/usr/bin/env', ['env', ...args], env);

// Node before 22.15, which act may use, has no execve.
const child = spawn('/usr/bin/env', args, { env, stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => child.kill(signal));
}
child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
