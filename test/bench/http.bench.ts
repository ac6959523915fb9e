import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inScratchFolder, ledgerIn, measureCommand } from './command.js';
import { startEmmettServer } from './emmett-server.js';
import { CONNECTIONS, load, ROUTES, startConversations, urlOf } from './http-load.js';
import { atLeast, type Result, sideBySide } from './measure.js';

const AS_PEER = '--as-peer';

/** Each server has a process of its own. Only ours keeps the idempotency keys, and hashes and signs its log. */
export function run({ quick }: { quick: boolean }): Promise<Result[]> {
  return inScratchFolder(async (folder) => {
    const created = measureCommand(folder, 'tokens', 'create', '--role', 'app', '--name', 'bench', '--json');
    const { token } = JSON.parse(created.stdout);
    const servers = [
      ['dist/palimpsest.js', 'serve', '--port', '0', '--json'],
      [fileURLToPath(import.meta.url), AS_PEER, join(folder, 'emmett.db'), token],
    ].map((args) => spawn(process.execPath, args, { env: ledgerIn(folder), stdio: ['ignore', 'pipe', 2] }));
    const exits = servers.map((server) => once(server, 'exit'));
    try {
      const [ourUrl, theirUrl] = await Promise.all(servers.map(urlOf));
      await startConversations(ourUrl, token);
      const results: Result[] = [];
      for (const [name, route] of Object.entries(ROUTES)) {
        const milliseconds = quick ? 400 : 2000;
        const { ours, theirs, ratio } = await sideBySide(
          quick ? 3 : 7,
          () => load([ourUrl], token, route, milliseconds),
          () => load([theirUrl], token, route, milliseconds),
        );
        const detail = `${Math.round(ours)}/s; Emmett behind Nest ${Math.round(theirs)}/s`;
        results.push(atLeast(`HTTP append, ${CONNECTIONS} connections, ${name}`, ratio, 2, detail));
      }
      return results;
    } finally {
      for (const server of servers) server.kill();
      await Promise.all(exits);
    }
  });
}

if (process.argv[2] === AS_PEER)
  console.log(JSON.stringify({ url: await startEmmettServer(process.argv[3], process.argv[4]) }));
