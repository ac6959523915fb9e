// Gives the same work to the last release and to today's build.
import { stringify } from '@palimpsest/json';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ledgerIn } from './command.js';
import { withServer } from './scale/server.js';

export const RELEASE = '767b216';
const PASSWORD = 'a password for benchmarks only';

/** Builds the release from this repository's history, on today's packages. Returns its command. */
export function buildRelease(folder: string): string {
  mkdirSync(folder);
  execFileSync('tar', ['-x', '-C', folder], {
    input: execFileSync('git', ['archive', RELEASE], { maxBuffer: 2 ** 30 }),
  });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  execFileSync(process.execPath, ['scripts/build.js'], { cwd: folder, stdio: ['ignore', 2, 2] });
  return join(folder, 'dist/palimpsest.js');
}

/** Serves a new ledger with `command`, approves the contract, and gives `work` an app's calls. */
export function withApp<T>(command: string, folder: string, contract, work: (app) => Promise<T>): Promise<T> {
  const cli = (line: string) =>
    execFileSync(process.execPath, [command, ...line.split(' '), '--json'], {
      env: ledgerIn(folder),
      input: PASSWORD,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const app = JSON.parse(cli('tokens create --role app --name agent')).token;
  cli('users create owner --role validation-owner --password-stdin');
  const owner = JSON.parse(cli('tokens create --role validation-owner --name owner --user owner')).token;

  async function serve(url: string, pid: number) {
    async function call(path: string, body?: object, token = app) {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const reply = await fetch(url + path, {
        headers,
        ...(body && { method: 'POST', body: stringify(body) }),
      });
      if (!reply.ok) throw new Error(`${path} gave ${await reply.text()}`);
      return reply.json();
    }
    /** Takes one summary from its snapshot to its commit. `answer` gives Claude's answer to each request. */
    async function compact(id: string, answer) {
      let view = await call(`/v1/conversations/${id}/compactions`, {});
      while (view.next.postTo)
        view = await call(
          view.next.postTo,
          view.next.request ? await answer(view.conversation, view.next) : {},
        );
      if (view.state !== 'committed') throw new Error(`The round ended as ${JSON.stringify(view.next)}`);
    }
    const { digest } = await call('/v1/contracts', { contract });
    await call(`/v1/contracts/${contract.id}/approvals`, { digest, password: PASSWORD }, owner);
    return work({ pid, get: (path) => call(path), post: call, compact });
  }
  return withServer(folder, serve, {}, command);
}
