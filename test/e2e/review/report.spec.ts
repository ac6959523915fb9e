import { commitCompaction, decide, startConversation } from '@palimpsest/gate';
import { verifyPacket } from '@palimpsest/packet';
import { exportPacket, writeFileAtomically } from '@palimpsest/reporting';
import { operator } from '@palimpsest/runtime';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import yauzl from 'yauzl';
import { assistant, FAITHFUL, gateFixture, LOSSY, user } from '../../support/gate.js';
import { hasPoppler, pagesOf } from '../../support/pdf.js';
import { scratchFolders } from '../../support/scratch-ledger.js';

const NAMES = ['Łukasz', '山田', 'ひらがな', '这个', 'Жанна', 'Ελένη', '김민준', '💊', '🧪'];
const MARKUP = '<script>alert(1)</script>';

/** Two attempts, the second signed, with awkward text wherever a user can put some. */
async function exported(request) {
  const gate = await gateFixture({ policy: { signatures: ['reviewer'] } });
  const { workspace, app } = gate;
  const configuration = { model: 'claude-sonnet-5-5', system: 'Secret prompt.' };
  const { id: stream } = await startConversation(workspace, app, {
    id: 'Secret name',
    subjects: ['SECRET-CASE'],
    contract: 'intake',
    configuration,
  });
  await gate.append(stream, user('Take in case PV-1042. The dose is 5 mg.'), assistant('Secret reply.'));
  await gate.facts(stream, { field: 'caseId', value: 'PV-1042' }, { field: 'dose', value: '50 mg' });
  await gate.facts(stream, { field: 'dose', value: '5 mg', reason: 'Secret reason.' });
  const { id } = await gate.snapshot(stream, 0, { pins: false });
  await gate.attempt(id, LOSSY);
  const { review } = await gate.probe(await gate.attempt(id, FAITHFUL));
  const reason = `${NAMES.join(' ')} ${MARKUP} \u{10400} \u202e ${'x'.repeat(300)} שלום עולם`;
  await decide(workspace, { ...gate.reviewer, name: '山田 Łukasz' }, id, {
    decision: 'approve',
    reason,
    digest: review.digest,
  });
  await commitCompaction(workspace, app, id);

  const path = join(scratchFolders().root, 'packet.zip');
  await writeFileAtomically(path, {}, (output) =>
    exportPacket(workspace, operator, { subject: 'SECRET-CASE', ...request }, output),
  );
  expect(await verifyPacket(path)).toMatchObject({ findings: [] });
  const zip = await yauzl.openPromise(path);
  const files = {};
  for await (const entry of zip.eachEntry())
    files[entry.fileName.split('/').at(-1)] = await buffer(await zip.openReadStreamPromise(entry));
  return files;
}

const FORMS = {
  html: (files) =>
    files['report.html']
      .toString()
      .replace(/<[^>]*>/g, ' ')
      .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
  pdf: (files) => pagesOf(files['report.pdf']).join(' '),
};

describe.each(Object.keys(FORMS))('the report as %s', (form) => {
  const readable = test.skipIf(form === 'pdf' && !hasPoppler);
  const textOf = async (request) => FORMS[form](await exported(request)).replace(/\s+/g, ' ');

  readable('has six parts for every attempt, the signature in its zone, and every character', async () => {
    const text = await textOf({ purpose: 'For the inspection' });
    const parts = [
      'Source lineage',
      'Configuration',
      'Candidate evidence',
      'Transport verdict',
      'State and continuation verdicts',
      'Operational outcome',
    ];
    for (const [index, part] of parts.entries()) expect(text.split(`${index + 1}. ${part}`)).toHaveLength(3);
    const wanted = [LOSSY, FAITHFUL, ...NAMES, MARKUP, '‹U+202E›', 'For the inspection', 'Secret reason.'];
    for (const words of [...wanted, '2026-03-09 10:00:00 UTC+01:00 (Europe/Warsaw)'])
      expect(text).toContain(words);
    expect(text).toContain(form === 'pdf' ? '‹U+10400›' : '\u{10400}');
  });

  readable('shows nothing that a redacted packet withholds, and still tells what happened', async () => {
    const text = await textOf({ redact: true });
    expect(text).not.toMatch(/secret|PV-1042|5 mg|山田|Łukasz|Warsaw|intake|sonnet/i);
    for (const words of ['REDACTED', 'Attempt 1: quarantined', 'Committed: validated and signed'])
      expect(text).toContain(words);
  });
});

test.skipIf(!hasPoppler)('every page of the PDF has its marks and its number', async () => {
  const pages = pagesOf((await exported({ redact: true }))['report.pdf']);
  expect(pages.length).toBeGreaterThan(4);
  for (const [index, page] of pages.entries()) {
    expect(page).toContain('REDACTED');
    expect(page).toMatch(new RegExp(`Page ${index + 1} of\\s*${pages.length}`));
  }
});

test('the HTML holds no markup of its users, and fetches nothing', async () => {
  const html = (await exported({ purpose: '<img src="x">' }))['report.html'].toString();
  expect(html).not.toMatch(/<(script|img|link)\b|<a\b(?! href="#)|url\(/);
  const targets = [...html.matchAll(/href="#(.*?)"/g)].map(([, id]) => id);
  expect(targets.length).toBeGreaterThan(5);
  for (const id of targets) expect(html).toContain(` id="${id}"`);
  expect(html).toContain("default-src 'none'");
});
