import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse, stringify } from 'yaml';

export const MODEL = 'claude-sonnet-5-5';
const SUITE = 'suites/pharmacovigilance-intake';

export const times = (count: number, each) => Array.from({ length: count }, (_, index) => each(index));

const below = (limit: number) => Math.floor(Math.random() * limit);
const word = () => (below(3000) * 7919).toString(36).replace(/\d/g, (digit) => 'aeiouaeiou'[digit]);
const VALUES = [
  () => `lot LOT-${below(1e6)}`,
  () => `on ${1 + below(28)} March 2026`,
  () => `${1 + below(120)} kg`,
  word,
];

/** New in every run, with values for the screen to find. */
export const prose = (sentences: number): string =>
  times(sentences, () => `The ${times(10, word).join(' ')} ${VALUES[below(VALUES.length)]()}.`).join(' ');

/** Four messages: a question, a tool's call and result, and an answer. */
export function turn(text = '') {
  const id = `toolu_${randomUUID()}`;
  return [
    { role: 'user', content: `${text} ${prose(3)}` },
    { role: 'assistant', content: [{ type: 'tool_use', id, name: 'look_up', input: { for: word() } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: prose(12) }] },
    { role: 'assistant', content: prose(5) },
  ];
}

export const turns = (count: number) => times(count, () => turn()).flat();

/** A model's reply, as an app reports it to the gate. */
export const replyOf = (block: object, reason: string) => ({
  type: 'message',
  id: `msg_${randomUUID()}`,
  role: 'assistant',
  model: MODEL,
  content: [block],
  stop_reason: reason,
  usage: { input_tokens: 1000 + below(9000), output_tokens: 300 },
});

/** Every line is a message, which is harder than a real transcript, where most lines are bookkeeping. */
export function writeTranscript(path: string, bytes: number, resultBytes: number, compactEvery: number) {
  const file = openSync(path, 'w');
  const sessionId = randomUUID();
  let [written, parentUuid] = [0, null as string | null];
  const write = (fields: object) => {
    const uuid = randomUUID();
    written += writeSync(file, `${JSON.stringify({ uuid, parentUuid, sessionId, ...fields })}\n`);
    parentUuid = uuid;
  };
  const say = (content: unknown, more = {}) =>
    write({ type: 'user', message: { role: 'user', content }, ...more });
  const compact = () => {
    write({ type: 'system', subtype: 'compact_boundary', compactMetadata: { trigger: 'auto' } });
    say('The cases so far were looked up.', { isCompactSummary: true });
  };
  for (let turn = 1; written < bytes; turn++) {
    const call = { type: 'tool_use', id: `toolu_${turn}`, name: 'get_case', input: { id: `PV-${turn}` } };
    write({
      type: 'assistant',
      message: { id: `msg_${turn}`, role: 'assistant', model: MODEL, content: [call] },
    });
    const content = `Case PV-${turn}, lot ${randomUUID()}. `.padEnd(resultBytes, 'The patient recovered. ');
    say([{ type: 'tool_result', tool_use_id: call.id, content }]);
    if (turn % compactEvery === 0) compact();
  }
  compact();
  closeSync(file);
  return path;
}

/** The starter suite, with so many trials of its first case. */
export function writeSuite(path: string, trials: number) {
  const { contract, cases, ...suite } = parse(readFileSync(`${SUITE}/suite.yaml`, 'utf8'), { merge: true });
  const labels = [resolve(SUITE, 'labels.csv')];
  const copies = times(trials, (n) => ({ ...cases[0], id: `case-${n}`, matrix: {}, labels }));
  const more = { contract: resolve(SUITE, contract), cases: copies, drills: undefined, maxUsd: 1000 };
  writeFileSync(path, stringify({ ...suite, ...more }, { aliasDuplicateObjects: false }));
  return path;
}
