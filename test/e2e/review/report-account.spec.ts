// What the report tells a reader who has nothing else.
import { commitCompaction, decide, recordAction, recoverCompaction, reviewFact } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { withdrawSignature } from '@palimpsest/review';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checker, withRule } from '../../gate/meaning.js';
import { assistant, gateFixture, LOSSY, toolCall, toolResult, user } from '../../support/gate.js';
import { packetBytes, Unpacked } from '../../support/packets.js';
import { hasPoppler, pagesOf } from '../../support/pdf.js';
import { scratchFolders } from '../../support/scratch-ledger.js';
import { verifierPython, verifyInPython } from '../../support/second-verifier.js';

async function exported({ workspace }, request = { from: '2000-01-01' }) {
  const bytes = await packetBytes(workspace, request);
  const files = await Unpacked.from(bytes);
  const pdf = files.get('data/report.pdf');
  return { bytes, files, pdf, pages: pagesOf(pdf) };
}

async function signedCompaction() {
  const gate = await gateFixture({ policy: { signatures: ['reviewer'] } });
  const conversation = await gate.start();
  const { id, review } = await gate.judged(conversation);
  await decide(gate.workspace, gate.reviewer, id, {
    decision: 'approve',
    reason: 'Fine.',
    digest: review.digest,
  });
  await commitCompaction(gate.workspace, gate.app, id);
  return Object.assign(gate, { conversation });
}

describe.skipIf(!hasPoppler)('page one', () => {
  test('says what happened, that nothing needs attention, and whose word each signature is', async () => {
    const [first] = (await exported(await signedCompaction())).pages;
    expect(first).toContain("1 summary was used after the gate's checks and a person's signature.");
    expect(first).toContain('Does anything need attention? No.');
    expect(first).toMatch(
      /reviewer Reviewer Summary approved .*?\(Europe\/Warsaw\)\. The ledger's word that the signer gave their password/,
    );
    expect(first).toMatch(/owner Validation owner Contract approved/);
    expect(first).not.toMatch(/(^| )0 /);
  });

  test('names a contract whose approval was withdrawn after a summary was used under it', async () => {
    const gate = await signedCompaction();
    const [{ stream, revision }] = await gate.envelopes('contract.approved');
    await withdrawSignature(gate.workspace, gate.owner, { stream, revision, reason: 'It lacks a field.' });
    const [first] = (await exported(gate)).pages;
    expect(first).toContain('Does anything need attention? Yes.');
    expect(first).toContain(
      '1 signature on something that this record relies on has been withdrawn. On intake.',
    );
  });

  test('names what is open or in doubt, as the results do', async () => {
    const gate = await signedCompaction();
    const { workspace, app, conversation } = gate;
    const [{ stream, revision }] = await gate.envelopes('compaction.decided');
    await withdrawSignature(workspace, gate.reviewer, { stream, revision, reason: 'Wrong case.' });
    await recordAction(workspace, app, conversation, {
      key: 'k',
      tool: 'send',
      authorization: { by: 'policy' },
      state: 'issued',
    });
    await gate.judged(await gate.start(), { summary: LOSSY });

    const { files, pages } = await exported(gate);
    const flags = files.records('data/results.jsonl').flatMap(({ flag }) => flag ?? []);
    expect(flags).toEqual(['undermined', 'withdrawn', 'action-in-doubt', 'open', 'quarantined']);
    for (const words of [
      'Yes. What follows was open or in doubt',
      '1 summary was used on a signature that has since been withdrawn.',
      '1 action was cleared to run, and its outcome is not on record.',
      '1 compaction had not ended.',
      '1 summary failed a check and was set aside unused.',
      'Withdrawn.',
    ])
      expect(pages[0]).toContain(words);
    expect(pages[2]).toContain('1 summary was used on a signature that has since been withdrawn.');
  });

  test.for(['correct', 'dismiss'])(
    'names a disputed value until a reviewer comes to %s it',
    { tags: ['slow'] },
    async (decision) => {
      const { gate, id, facts } = await withRule();
      await gate.append(id, user('Or was it 7 mg?'), assistant('I cannot tell.'));
      const items = [
        { kind: 'field', field: 'dose', value: '7 mg', quote: 'Or was it 7 mg?', unclear: true },
      ];
      const compaction = await gate.snapshot(id, 0, { check: checker({ items }) });
      await recoverCompaction(gate.workspace, gate.app, compaction.id, {});
      const before = await exported(gate);
      expect(before.pages[0]).toContain('Does anything need attention? Yes.');
      expect(before.pages[0]).toContain('1 value is disputed, and no one has settled which holds.');

      const { revision: fact } = (await facts()).find(({ status }) => status === 'disputed');
      const review = { fact, decision, value: RawJson.of('7 mg'), reason: 'I rang the pharmacy.' };
      await reviewFact(gate.workspace, gate.reviewer.caller, id, review);
      const after = await exported(gate);
      expect(after.pages[0]).toContain('Does anything need attention? No.');
      if (!verifierPython) return;
      for (const [{ bytes }, expected] of [
        [before, { unsettled: 1 }],
        [after, {}],
      ]) {
        const { findings, attention } = await verifyInPython(bytes);
        expect([findings, attention]).toEqual([[], expected]);
      }
    },
  );
});

test.skipIf(!hasPoppler)('the contents and the bookmarks lead to the pages that they name', async () => {
  const gate = await signedCompaction();
  await gate.append(gate.conversation, user('A long turn.\n'.repeat(140)));
  const { pdf, pages } = await exported(gate);
  const path = join(scratchFolders().root, 'report.pdf');
  writeFileSync(path, pdf);
  const xml = execFileSync('pdftohtml', ['-xml', '-i', '-stdout', path]).toString();
  const parts = ['Each compaction in plain words', 'Transcript', 'Technical detail'];
  const numbers = parts.map(
    (title) => pages.findIndex((page) => page.includes(`of ${pages.length} ${title} `)) + 1,
  );
  expect(numbers).toEqual([3, 4, 7]);
  for (const [at, title] of parts.entries()) {
    expect(pages[1]).toMatch(new RegExp(`${title} [^\\d]+ ${numbers[at]} `));
    expect(xml).toContain(`<item page="${numbers[at]}">${title}</item>`);
    expect(xml).toContain(`#${numbers[at]}">${numbers[at]}</a>`);
  }
});

describe.skipIf(!hasPoppler)('the transcript', () => {
  test('lays out tool calls and their results, and only names what is not text', async () => {
    const gate = await gateFixture();
    await gate.append(
      await gate.start(),
      user('Look it up.'),
      assistant([
        { type: 'thinking', thinking: 'Private.', signature: 's' },
        toolCall('a', 'get_case', { id: 'PV-1042', deep: { n: 1 } }),
        toolCall('b', 'get_lot'),
      ]),
      user([toolResult('a', '{"dose": 5.10}'), { ...toolResult('b', 'No such lot'), is_error: true }]),
    );
    const text = (await exported(gate)).pages.join(' ');
    expect(text).toContain('[thinking] Calls get_case id: PV-1042 deep: n: 1 Calls get_lot Tool ');
    expect(text).toContain('Result of get_case dose: 5.10 Error from get_lot No such lot');
    expect(text).not.toMatch(/Private|Cut here|prints \d/);
  });

  test('says on page one, and at each cut, what its limits leave out', async () => {
    const gate = await gateFixture();
    const lines = (count) => Array.from({ length: count }, (_, n) => `L${n + 1}.`).join('\n');
    await gate.append(
      await gate.start(),
      user(lines(152)),
      ...Array.from({ length: 69 }, () => user(lines(100))),
    );
    const second = await gate.start();
    await gate.append(second, user('Unprinted.'));

    const { pages, files } = await exported(gate);
    const text = pages.join(' ');
    expect(pages[0]).toContain('This report prints 62 of 75 messages, and cuts 1 of those short.');
    expect(pages[1]).toContain('Left out');
    expect(text).toContain('L150. … Cut here: 11 more characters are in the packet.');
    expect(text).toContain('10 more messages of this conversation follow in the packet.');
    expect(text).not.toContain('Unprinted.');
    expect(files.get('data/bodies.jsonl')).toContain('Unprinted.');
    expect((await exported(gate, { conversations: [second] })).pages.join(' ')).toContain('Unprinted.');
  });
});
