// Each build records the same work in a ledger of its own, and then exports all of it with its command.
import { formatAnswer } from '@palimpsest/checks';
import { RawJson } from '@palimpsest/json';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { literalAnswer, scriptedSummary, textAnswer } from '../support/scripted.js';
import { inScratchFolder, ledgerIn, timeNode } from './command.js';
import { atLeast, compareTimes, type Result, type Timing } from './measure.js';
import { hasRealMessages, NO_REAL_MESSAGES, realMessages } from './real-messages.js';
import { buildRelease, RELEASE, withApp } from './release.js';

const REPORT_CPU =
  "data:text/javascript,process.on('exit',()=>console.error('cpu',JSON.stringify(process.cpuUsage())))";

const CONTRACT = {
  id: 'intake',
  workflow: 'Case intake',
  intendedUse: 'Benchmarks',
  risk: 'low',
  fields: {
    caseId: { type: 'identifier' },
    lot: { type: 'identifier' },
    dose: { type: 'quantity' },
    onset: { type: 'date' },
  },
  policy: { signatures: [], samplePercent: 0 },
};

/** Three cases, with twelve facts. */
const factsOf = (n: number) =>
  [3 * n, 3 * n + 1, 3 * n + 2].flatMap((at) =>
    Object.entries({
      caseId: `PV-${7000 + at}`,
      lot: `LOT-${81_000 + at}`,
      dose: `${5 + at} mg`,
      onset: `2026-0${1 + (at % 9)}-${10 + (at % 18)}`,
    }).map(([field, value]) => ({ subject: `PV-${7000 + at}`, field, value })),
  );

const start = async ({ post }) =>
  (await post('/v1/conversations', { contract: CONTRACT.id, configuration: { model: 'claude-sonnet-5-5' } }))
    .id;

/** Conversations of twelve turns, each compacted once. Every fourth summary is wrong at first, and is asked for again. */
async function recordCompactions(app, count: number) {
  const prose = realMessages()
    .flatMap((text) => JSON.parse(text).content)
    .flatMap((block) => (block.text?.length > 100 ? block.text : []));
  const probes = new Map();
  let from = 0;
  async function probeAt(stream: string, revision: number) {
    while (!probes.has(`${stream}/${revision}`)) {
      const { events, next } = await app.get(`/v1/events?from=${from}`);
      for (const { envelope, body } of events)
        probes.set(`${envelope.stream}/${envelope.revision}`, body?.probe);
      from = next;
    }
    return probes.get(`${stream}/${revision}`);
  }
  for (let n = 0; n < count; n++) {
    const [id, facts] = [await start(app), factsOf(n)];
    const summary = facts.map(({ field, value }) => `${field} ${value}`).join(', ');
    const messages = Array.from({ length: 12 }, (_, at) => ({
      role: at % 2 ? 'assistant' : 'user',
      content:
        at === 0
          ? `Take in these cases: ${summary}.`
          : at % 2
            ? prose[(6 * n + at) % prose.length]
            : 'Go on.',
    }));
    await app.post(`/v1/conversations/${id}/messages`, { messages });
    await app.post(`/v1/conversations/${id}/facts`, { facts });
    let attempts = 0;
    await app.compact(id, async (stream, next) => {
      if (next.kind === 'summary') return scriptedSummary(`Attempt ${'AB'[attempts++]}. ${summary}.`);
      const probe = await probeAt(stream, next.issued);
      const isWrong = n % 4 === 0 && attempts === 1;
      const valueOf = ({ field, expected }) => (isWrong && field === 'dose' ? '1 mg' : expected);
      return probe ? textAnswer(formatAnswer(probe, valueOf)) : literalAnswer(next);
    });
  }
}

/** Conversations of 600 KB: the public transcripts' messages, each from another starting point. */
async function recordLongConversations(app, count: number) {
  const real = realMessages();
  for (let n = 0; n < count; n++) {
    const messages = [];
    for (let at = 5 * n, size = 0; size < 600_000; at++) {
      messages.push(new RawJson(real[at % real.length]));
      size += real[at % real.length].length;
    }
    await app.post(`/v1/conversations/${await start(app)}/messages`, { messages });
  }
}

async function exportAll(command: string, folder: string): Promise<Timing> {
  const args = ['export', '--from', '2000-01-01', '--force', '-o', join(folder, 'packet.zip')];
  const { seconds, stderr } = timeNode(['--import', REPORT_CPU, command, ...args], ledgerIn(folder));
  const { user, system } = JSON.parse(/^cpu (.*)$/m.exec(stderr)[1]);
  return { wall: seconds * 1000, cpu: (user + system) / 1000 };
}

export const run = ({ quick }: { quick: boolean }): Promise<Result[]> =>
  inScratchFolder(async (root) => {
    if (!hasRealMessages) throw new Error(NO_REAL_MESSAGES);
    const commands = [buildRelease(join(root, 'release')), 'dist/palimpsest.js'];
    const count = quick ? 50 : 200;
    const results: Result[] = [];
    for (const [name, record] of [
      ['compactions', recordCompactions],
      ['conversations of 600 KB', recordLongConversations],
    ] as const) {
      const folders = commands.map((_, at) => join(root, `${record.name}-${at}`));
      for (const [at, command] of commands.entries())
        await withApp(command, folders[at], CONTRACT, (app) => record(app, count));
      const [then, now] = commands.map((command, at) => () => exportAll(command, folders[at]));
      const { ratio, detail } = await compareTimes(quick ? 2 : 5, 'cpu', then, now);
      const sizes = folders.map(
        (folder) => `${(statSync(join(folder, 'packet.zip')).size / 1e6).toFixed(1)} MB`,
      );
      const label = `export: the speed of ${count} ${name}, by CPU, to that of ${RELEASE}`;
      results.push(atLeast(label, ratio, 3, `${detail}; ${sizes.join(' against ')}`));
    }
    return results;
  });
