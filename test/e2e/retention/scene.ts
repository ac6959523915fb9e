import { recordAppEvent } from '@palimpsest/events';
import { changeSubjects } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { verifyLedger } from '@palimpsest/operations';
import { exportPacket } from '@palimpsest/reporting';
import { proposeErasure, signErasure } from '@palimpsest/retention';
import { operator } from '@palimpsest/runtime';
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gateFixture, user } from '../../support/gate.js';
import { collect } from '../../support/appends.js';

export const reason = 'Request 14.';

/** The files of a folder whose bytes hold the text, in any letter case. */
/** Names the files that hold a text in any case, or any of the `pieces` from `storedPieces`. */
export const filesHolding = (folder, text, pieces = []) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .filter((entry) => {
      const bytes = readFileSync(join(entry.parentPath, entry.name));
      const holdsText = bytes.toString('latin1').toLowerCase().includes(text.toLowerCase());
      return holdsText || pieces.some((piece) => bytes.includes(piece));
    })
    .map(({ name }) => name);

/**
 * A deflated body does not show its text. This returns pieces, from end to end, of the stored form of each packed body
 * that holds the text, less any piece that another body has too.
 */
export async function storedPieces(ledger, text) {
  const events = await collect(ledger.readBytes());
  const rows = await ledger.sql.all('SELECT position, salt, body FROM log_bodies');
  const holds = ({ position }) => events[position].body?.includes(text);
  const others = Buffer.concat(rows.filter((row) => !holds(row)).map(({ body }) => body));
  return rows
    .filter((row) => holds(row) && row.salt.length > 32)
    .flatMap(({ body }) => body.toString('latin1').match(/.{1,1024}/gs))
    .map((run) => Buffer.from(run.slice(0, 48), 'latin1'))
    .filter((piece) => piece.length === 48 && !others.includes(piece));
}

/** About 20 KB that begin with the text, and that deflate to several pages of PostgreSQL's or one of SQLite's. */
export const longText = (text) =>
  Array.from({ length: 500 }, (_, n) => `${text} ${hash('md5', text + n)}`).join(' ');

export async function eraseAs(workspace, signers, input) {
  const { id, digest } = await proposeErasure(workspace, operator, { reason, ...input });
  await signErasure(workspace, signers[0], id, { digest });
  return signErasure(workspace, signers[1], id, { digest });
}

export async function packetOf(workspace, request) {
  const output = new PassThrough();
  const [bytes, exported] = await Promise.all([
    buffer(output),
    exportPacket(workspace, operator, request, output),
  ]);
  return { bytes, ...exported };
}

/** A gated ledger with two people who may erase. */
export async function scene(options) {
  const gate = await gateFixture(options);
  const second = await gate.person('second', 'application-owner');
  return Object.assign(gate, {
    second,
    async about(subject, text = 'Nothing more.') {
      const id = await gate.start();
      await changeSubjects(gate.workspace, gate.app, id, { subjects: [subject].flat() });
      await gate.append(id, user(text));
      return id;
    },
    event: (data, more = {}) =>
      recordAppEvent(gate.workspace, gate.app, 'audit', { type: 'noted', data: RawJson.of(data), ...more }),
    propose: (input) => proposeErasure(gate.workspace, operator, { reason, ...input }),
    sign: (signer, { id, digest }) => signErasure(gate.workspace, signer, id, { digest }),
    erase: (input) => eraseAs(gate.workspace, [gate.owner, second], input),
    verify: () => verifyLedger(gate.ledger.folders),
    async bodies() {
      let text = '';
      for await (const page of gate.ledger.read()) text += page.map(({ body }) => body).join();
      return text;
    },
  });
}
