// Keeps the program that an unreleased copy builds in the Actions cache:
//
//   node cache.js restore|save PROGRAM
//
// It exits with 0 only if it did so. looptick's own client cannot serve, as there is no looptick yet.
//
// The program gets the write token and the model's key, while any job on the default branch can write to the cache.
// So an entry counts only if its SHA-256 is in the name of a ref, which takes `contents: write` to make.
const { createHash } = require('node:crypto');
const { readdirSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { gunzipSync, gzipSync } = require('node:zlib');

const env = process.env;
const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const version = sha256('looptick program');
const keyPrefix = (digest) => `looptick-program-${digest}-`;

// A Failure's message is fit for the log. Those of fetch may quote a signed URL.
class Failure extends Error {}

// treeDigest covers all that the build can read. It is used in place of a commit, which an action is not told.
function treeDigest(dir) {
  const entries = readdirSync(dir, { withFileTypes: true }).filter((e) => !['.git', 'testdata'].includes(e.name) && (e.isFile() || e.isDirectory()));
  const lines = entries.map((e) => `${e.name}\0${e.isFile() ? sha256(readFileSync(join(dir, e.name))) : treeDigest(join(dir, e.name))}`);
  return sha256(lines.sort().join('\0'));
}

const refPrefix = () => `looptick/_program/${process.platform}-${process.arch}-${treeDigest(join(__dirname, '..')).slice(0, 32)}-`;

// request takes a status of success, or the one that is tolerated.
async function request(who, url, { seconds = 10, tolerated, ...options }) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(seconds * 1000) });
  if (!response.ok && response.status !== tolerated) {
    throw new Failure(`${who} answered ${response.status}`);
  }
  return response;
}

async function call(who, url, token, body, tolerated) {
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  return (await request(who, url, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body), tolerated })).json();
}

const git = (path, body, tolerated) =>
  call('GitHub', `${env.GITHUB_API_URL}/repos/${env.GITHUB_REPOSITORY}/git/${path}`, env['INPUT_GITHUB-TOKEN'], body, tolerated);

const service = (method, body) =>
  call('the cache service', new URL(`/twirp/github.actions.results.api.v1.CacheService/${method}`, env.ACTIONS_RESULTS_URL),
    env.ACTIONS_RUNTIME_TOKEN, { ...body, version });

async function restore(program) {
  const prefix = refPrefix();
  // Each version of Go builds another program from the same source. The service takes ten keys.
  const digests = (await git(`matching-refs/${encodeURIComponent(prefix)}`)).map(({ ref }) => ref.slice(`refs/${prefix}`.length));
  const keys = digests.slice(0, 9).map(keyPrefix);
  const entry = keys.length > 0 && (await service('GetCacheEntryDownloadURL', { key: keys[0], restore_keys: keys }));
  if (!entry.ok) {
    throw new Failure('it has none of this version');
  }
  const response = await request("the cache's storage", entry.signed_download_url, { seconds: 30 });
  const data = gunzipSync(await response.arrayBuffer(), { maxOutputLength: 256 << 20 });
  if (!digests.includes(sha256(data))) {
    throw new Failure('the entry is not a program that looptick built');
  }
  writeFileSync(program, data, { mode: 0o755 });
}

async function save(program) {
  const data = readFileSync(program);
  const digest = sha256(data);
  const made = await git('refs', { ref: `refs/${refPrefix()}${digest}`, sha: env.GITHUB_SHA }, 422);
  if (!made.ref && made.message !== 'Reference already exists') {
    throw new Failure('GitHub refused the ref that vouches for it');
  }
  // Entries never change, so a damaged one is replaced by a newer one with the same prefix.
  const key = keyPrefix(digest) + Date.now();
  const entry = await service('CreateCacheEntry', { key });
  if (!entry.ok) {
    throw new Failure('it is full, or this job may only read it');
  }
  const body = gzipSync(data, { level: 1 });
  await request("the cache's storage", entry.signed_upload_url, { method: 'PUT', headers: { 'x-ms-blob-type': 'BlockBlob' }, body, seconds: 30 });
  if (!(await service('FinalizeCacheEntryUpload', { key, size_bytes: String(body.length) })).ok) {
    throw new Failure('it declined the entry');
  }
}

const [verb, program] = process.argv.slice(2);
const { act, done, mode } = {
  restore: { act: restore, done: 'restored from', mode: 'read' },
  save: { act: save, done: 'saved in', mode: 'write-only' },
}[verb];

process.exitCode = 1;
if (env.ACTIONS_RESULTS_URL && env.ACTIONS_RUNTIME_TOKEN && ['write', mode].includes(env.ACTIONS_CACHE_MODE || 'write')) {
  act(program).then(
    () => {
      console.log(`looptick's program was ${done} the Actions cache.`);
      process.exitCode = 0;
    },
    (error) => {
      const why = error instanceof Failure ? error.message : /^Z_/.test(error.code) ? 'the entry is damaged' : `the transfer failed (${error.cause?.code ?? error.name})`;
      console.log(`looptick's program was not ${done} the Actions cache: ${why}.`);
    },
  );
}
