import { formatAnswer } from '@palimpsest/checks';
import { SQLITE_FILE } from '@palimpsest/ledger';
import Database from 'better-sqlite3';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { layoutOf, unpackBody } from '../../libs/store/src/packed-body.js';
import { literalAnswer, scriptedSummary, textAnswer } from '../support/scripted.js';
import { inScratchFolder } from './command.js';
import { atLeast, type Result, sideBySide } from './measure.js';
import { prose } from './memory/content.js';
import { hasRealMessages, NO_REAL_MESSAGES, realMessages } from './real-messages.js';
import { buildRelease, RELEASE, withApp } from './release.js';

const [CHARACTERS, TURNS, CASES] = [600_000, 200, 100];

const FIELDS = {
  caseId: [{ type: 'identifier' }, (n: number) => `PV-${7000 + n}`],
  lot: [{ type: 'identifier' }, (n: number) => `LOT-${81_000 + n}`],
  report: [{ type: 'identifier' }, (n: number) => `RPT-${520_000 + n}`],
  dose: [{ type: 'quantity' }, (n: number) => `${5 + n} mg`],
  onset: [{ type: 'date' }, (n: number) => `2026-0${1 + (n % 9)}-${10 + (n % 18)}`],
} as const;
const CONTRACT = {
  id: 'intake',
  workflow: 'Case intake',
  intendedUse: 'Benchmarks',
  risk: 'low',
  fields: Object.fromEntries(Object.entries(FIELDS).map(([name, [field]]) => [name, field])),
  policy: { signatures: [], samplePercent: 0 },
};

/** Returns the text of the public transcripts' turns, a different stretch for each seed. */
function realText(): typeof prose {
  const all = realMessages()
    .flatMap((message) => JSON.parse(message).content)
    .map((block) => (typeof block === 'string' ? block : (block.text ?? block.content)))
    .filter((text) => typeof text === 'string')
    .join('\n');
  return (seed, characters) => {
    const from = ((seed >> 1) * characters) % (all.length - characters);
    return all.slice(from, from + characters).toWellFormed();
  };
}

function contentOf(times: number, text: typeof prose) {
  const cases = Array.from({ length: CASES * times }, (_, n) =>
    Object.entries(FIELDS).map(([field, [, valueOf]]) => ({
      subject: `PV-${7000 + n}`,
      field,
      value: valueOf(n),
    })),
  );
  const lines = cases.map((facts) => `${facts.map(({ field, value }) => `${field} ${value}`).join(', ')}.`);
  const messages = Array.from({ length: TURNS * times }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: at % 2 ? text(at, (2 * CHARACTERS) / TURNS) : `Take in this case: ${lines[at / 2]}`,
  }));
  return { facts: cases.flat(), messages, summary: lines.join('\n') };
}

/** Returns the milliseconds of CPU that a process, its threads and its children have had. Only Linux says this. */
function cpuOf(pid: number | string): number {
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => {
    const read = (name: string) =>
      readFileSync(`/proc/${pid}/task/${thread}/${name}`, 'utf8').split(' ').filter(Boolean);
    return read('children').reduce(
      (all, child) => all + cpuOf(child),
      sum + Number(read('schedstat')[0]) / 1e6,
    );
  }, 0);
}

/**
 * Serves a new ledger with `command`. Gives `work` a function that takes one summary from its snapshot to its commit,
 * and returns the server's CPU for that.
 */
function withGate<T>(
  command: string,
  folder: string,
  work: (round: (content) => Promise<number>) => Promise<T>,
): Promise<T> {
  return withApp(command, folder, CONTRACT, ({ pid, post, compact }) => {
    // The labels are taken from the store, so that fetching them is not counted as the gate's work.
    const store = new Database(join(folder, 'data', SQLITE_FILE), { readonly: true });
    const bodyAt = store.prepare(
      'SELECT salt, body FROM log_events JOIN log_bodies USING (position) WHERE stream = ? AND revision = ?',
    );
    function answer(conversation: string, next) {
      const { salt, body } = bodyAt.get(conversation, next.issued);
      const layout = layoutOf(salt);
      const { probe } = JSON.parse(String(layout ? unpackBody(body, layout) : body));
      return probe ? textAnswer(formatAnswer(probe, ({ expected }) => expected)) : literalAnswer(next);
    }
    return work(async ({ facts, messages, summary }) => {
      const { id } = await post('/v1/conversations', {
        contract: 'intake',
        configuration: { model: 'claude-sonnet-5-5' },
      });
      await post(`/v1/conversations/${id}/messages`, { messages });
      await post(`/v1/conversations/${id}/facts`, { facts });
      const before = cpuOf(pid);
      await compact(id, (conversation, next) =>
        next.kind === 'summary' ? scriptedSummary(summary) : answer(conversation, next),
      );
      return cpuOf(pid) - before;
    }).finally(() => store.close());
  });
}

export const run = ({ quick }: { quick: boolean }): Promise<Result[]> =>
  inScratchFolder((root) =>
    withGate(buildRelease(join(root, 'release')), join(root, 'then'), (then) =>
      withGate('dist/palimpsest.js', join(root, 'now'), async (now) => {
        async function compare(size: string, times: number, rounds: number, text = prose): Promise<Result> {
          const content = contentOf(times, text);
          const {
            ours: before,
            theirs: after,
            ratio,
            spread,
          } = await sideBySide(
            rounds,
            () => then(content),
            () => now(content),
          );
          const detail = `${spread}: ${after.toFixed()} ms of CPU against ${before.toFixed()} ms`;
          return atLeast(
            `gate: the server's speed in a round on ${size}, to that of ${RELEASE}`,
            ratio,
            3,
            detail,
          );
        }
        const rounds = quick ? 2 : 7;
        const results = [await compare('600 KB of dense text with 500 facts', 1, rounds)];
        if (hasRealMessages)
          results.push(await compare('600 KB of real text with 500 facts', 1, rounds, realText()));
        else console.error(NO_REAL_MESSAGES);
        if (!quick) results.push(await compare('6 MB of dense text with 5,000 facts', 10, 3));
        return results;
      }),
    ),
  );
