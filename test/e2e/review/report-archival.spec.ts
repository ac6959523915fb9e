/** @module-tag slow */
import { commitCompaction } from '@palimpsest/gate';
import { openWorkspace } from '@palimpsest/operations';
import { draftReview, exportReview, signReview } from '@palimpsest/overview';
import { buffer } from 'node:stream/consumers';
import PDFDocument from 'pdfkit';
import { expect, test } from 'vitest';
import { FROZEN } from '../../formats/frozen.js';
import { assistant, user } from '../../support/gate.js';
import { packetBytes, Unpacked } from '../../support/packets.js';
import { archivalFaults, hasVeraPdf } from '../../support/pdf.js';
import { scene } from '../retention/scene.js';

const SCRIPTS = [
  '患者は投与後に蕁麻疹を発症した。这个剂量是五毫克。환자는 회복했다.',
  'המינון 250 mg ביום (שָׁלוֹם)',
  'الجرعة ٢٥٠ ملغ، لا تتصل بالمريض. بِسْمِ ٱللَّٰهِ',
  'ผู้ป่วยได้รับน้ำ प्रतिक्रिया कार्यों প্রতিক্রিয়া কৌশলের நோயாளிக்கு கௌரவம் రోగికి క్షేత్రం',
  'Łukasz Жанна Ελένη Nguyễn e\u0301\u0323 soft\u00adhyphen ﬁ ∮ → (a\\b) 💊 👩‍⚕️ 🇵🇱',
  'No font has these: ខ្មែរ ግዕዝ \u{10400} \ue000 \uef00 \ufffe \uffff \u0000 \u202e \ufeff \ud800',
];

const reportOf = async (workspace, request) =>
  (await Unpacked.from(await packetBytes(workspace, request))).get('data/report.pdf');

async function periodicReview({ workspace, reviewer }) {
  const {
    digest,
    revision: seen,
    overview,
  } = await draftReview(workspace, reviewer.caller, { from: '2026-03-01', to: '2026-03-09' });
  const { from, to, figures } = overview;
  const signing = { from, to, digest, seen, figures, conclusion: 'no-issues', statement: SCRIPTS[0] };
  const { id } = await signReview(workspace, reviewer, signing);
  return buffer(await exportReview(workspace, reviewer.caller, id));
}

/** The frozen ledger has every type of event. */
async function everyEvent() {
  const workspace = await openWorkspace(FROZEN.at(-1).copyLedger());
  return reportOf(workspace, { from: '2000-01-01', scope: 'default' }).finally(() => workspace.close());
}

test.skipIf(!hasVeraPdf)('every kind of report is PDF/A-2a, by veraPDF', { timeout: 120_000 }, async () => {
  const gate = await scene();
  const id = await gate.about(SCRIPTS[0]);
  await gate.append(id, assistant('Noted.'));
  await commitCompaction(gate.workspace, gate.app, (await gate.judged(id)).id);
  await gate.append(id, ...SCRIPTS.map((text) => user(text)), assistant('A long reply.\n'.repeat(200)));
  gate.advance(86_400);
  const request = { conversations: [id], purpose: SCRIPTS[2] };
  const pdfs = {
    scripts: await reportOf(gate.workspace, request),
    redacted: await reportOf(gate.workspace, { ...request, redact: true }),
    review: await periodicReview(gate),
    erased: await gate.erase({ conversations: [id] }).then(() => reportOf(gate.workspace, request)),
    frozen: await everyEvent(),
  };
  const ordinary = new PDFDocument().text('This one shows that the check can fail.');
  ordinary.end();
  const faults = archivalFaults({ ...pdfs, ordinary: await buffer(ordinary) });
  expect(faults).toEqual({
    ...Object.fromEntries(Object.keys(pdfs).map((name) => [name, []])),
    ordinary: expect.arrayContaining([expect.stringContaining('6.7.2.2')]),
  });
});
