import { appendMessages, startConversation } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { openLedger } from '@palimpsest/ledger';
import { backUp, Monitor, verifyLedger } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { exportPacket, writeFileAtomically } from '@palimpsest/reporting';
import { operator } from '@palimpsest/runtime';
import { Frontier, leafHash } from '@palimpsest/tlog';
import { cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { signHead } from '../../../libs/ledger/src/checkpoints/head.js';
import { collect } from '../../support/appends.js';
import { withSecondVerifier } from '../../support/second-verifier.js';
import { scratchServer } from '../../support/server.js';

export const codes = (list) => list.map(({ code }) => code);

/** A served ledger with one conversation, and all that an operator does to it. */
export async function scene(options = {}) {
  const server = await scratchServer({ verifyMinutes: 0, ...options });
  const { folders } = server;
  const path = (name) => join(dirname(folders.data), name);
  const key = server.workspace.ledger.verifierKey;
  const { token } = await server.as('monitor');
  await startConversation(server.workspace, operator, {
    id: 'case',
    configuration: { model: 'claude-opus-4-6' },
  });
  let made = 0;

  const say = (text = `Turn ${++made}`) =>
    appendMessages(server.workspace, operator, 'case', {
      messages: [new RawJson(JSON.stringify({ role: 'user', content: text }))],
    });
  await say();

  return {
    server,
    folders,
    path,
    key,
    token,
    say,
    checkpoint: async () => (await server.workspace.ledger.checkpoint()).note,
    verify: (trust) => verifyLedger(folders, trust),
    look: (terms) => new Monitor({ url: server.url, token, state: path('monitor'), key, ...terms }).observe(),
    backUp: async () => (await backUp(server.workspace, path(`${++made}.backup`))).file,

    /** Gives a way to verify the packet. */
    async packet(request = {}) {
      const file = path(`${++made}.zip`);
      await writeFileAtomically(file, {}, (output) =>
        exportPacket(server.workspace, operator, { conversations: ['case'], ...request }, output),
      );
      return Object.assign((trust) => withSecondVerifier(verifyPacket)(file, trust), { file });
    },

    /** Stops the server and loses its data, runs `work`, and starts it again. */
    async disaster(work) {
      await server.stop();
      rmSync(folders.data, { recursive: true });
      const result = await work();
      await server.start();
      return result;
    },

    /** Copies the data and the keys. The function that it gives puts both back, so that nothing in them tells. */
    async snapshot() {
      await server.stop();
      const kept = path(`snapshot-${++made}`);
      for (const part of ['data', 'keys']) cpSync(folders[part], join(kept, part), { recursive: true });
      await server.start();
      return async (parts = ['data', 'keys']) => {
        await server.stop();
        for (const part of parts) {
          rmSync(folders[part], { recursive: true });
          cpSync(join(kept, part), folders[part], { recursive: true });
        }
        await server.start();
      };
    },

    /** As an administrator with the keys: backdates the last event, and signs it all again. Gives its position. */
    async rewrite() {
      await server.stop();
      const ledger = await openLedger({ ...folders, audit: true });
      const { keys, firstLeaf } = ledger.parts;
      const events = await collect(ledger.readBytes());
      const last = events.at(-1);
      last.envelope = Buffer.from(
        last.envelope.toString().replace(/"recordedAt":"\d{4}/, '"recordedAt":"2001'),
      );
      const [tree, { sql }] = [new Frontier(), ledger];
      const nodes = [];
      for (const { envelope } of events) tree.append(leafHash(envelope), (node) => nodes.push(node));
      const { frontier, mac } = signHead(keys, firstLeaf, tree);
      for (const { level, index, hash } of nodes)
        await sql.run('UPDATE log_nodes SET hash = ? WHERE level = ? AND number = ?', [hash, level, index]);
      await sql.run('UPDATE log_events SET envelope = ?, leaf = ? WHERE position = ?', [
        last.envelope,
        leafHash(last.envelope),
        last.position,
      ]);
      await sql.run('UPDATE log_head SET frontier = ?, mac = ?', [frontier, mac]);
      for (const table of ['log_checkpoints', 'log_streams']) await sql.run(`DELETE FROM ${table}`);
      rmSync(join(keys.originFolder, 'checkpoint'));
      await ledger.close();
      await server.start();
      await server.workspace.ledger.checkpoint();
      await server.workspace.rebuild();
      return last.position;
    },
  };
}
