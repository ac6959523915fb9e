import { commitCompaction, listFacts, reviewFact, takeSnapshot } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import { checker } from '../gate/meaning.js';
import { assistant, FAITHFUL, toolCall, toolResult, user } from './gate.js';

/** Each word is in one message, so a search of the bytes finds every copy of that message's text. */
export const WORDS = ['Quillfeather', 'Marrowgate', 'Thistledown', 'Wrenfield'];
export const RULE = 'Never ring Quillfeather at home.';
export const KITS = 'The Marrowgate kits must be kept.';
const QUESTION = 'Is Thistledown the reporter?';
export const DOSE = 'The Wrenfield chart has a dose of 50 mg.';
export const FALSEHOOD = 'Quillfeather may be rung at any time.';

const items = [
  { kind: 'instruction', text: 'Quillfeather must not be rung at home.', quote: RULE },
  { kind: 'question', text: 'Whether Thistledown is the reporter.', quote: QUESTION },
  { kind: 'field', field: 'dose', value: '50 mg', quote: DOSE, unclear: true },
];

/**
 * Takes a conversation of the gate fixture through every step of the check of meaning. A dose is disputed and the
 * dispute dismissed, a false summary is quarantined, and the next lacks RULE and KITS, so it is repaired and committed.
 */
export async function repairedCase(gate, id) {
  const { workspace, app, reviewer } = gate;
  await gate.append(
    id,
    user(`${RULE} ${QUESTION}`),
    assistant([toolCall('a', 'read_mail')]),
    user([toolResult('a', `${KITS} ${DOSE}`)]),
    assistant('Read.'),
  );
  const snapshot = await gate.probe(await takeSnapshot(workspace, app, id), undefined, checker({ items }));
  const review = async (test, decision) => {
    const { revision: fact } = (await listFacts(workspace, app, id)).find(test);
    await reviewFact(workspace, reviewer.caller, id, { fact, reason: 'Misread.', ...decision });
  };
  await review(({ status }) => status === 'disputed', { decision: 'dismiss' });
  await review(({ kind }) => kind === 'task', {
    decision: 'correct',
    value: RawJson.of('Take the case in.'),
  });

  const summary = `${FAITHFUL} It is open who reported it.`;
  const treat = (rule) => ({
    'rung at home': rule,
    reporter: { status: 'kept', quote: 'open who reported it' },
  });
  const contradicts = checker({
    treat: treat({ status: 'changed', quote: FALSEHOOD, why: 'The user forbade it.' }),
  });
  await gate.probe(await gate.attempt(snapshot.id, `${summary} ${FALSEHOOD}`), undefined, contradicts);
  const differences = [{ kind: 'omitted', conversation: KITS, why: 'The kits are to be kept.' }];
  const omits = checker({ treat: treat({ status: 'missing' }), differences });
  await gate.probe(await gate.attempt(snapshot.id, summary), undefined, omits);
  await commitCompaction(workspace, app, snapshot.id);
  return snapshot.id;
}

/** One more turn, in two appends, so that the ledger delivers the pins before the reply. */
export async function goOn(gate, id, text = 'Go on.') {
  await gate.append(id, user(text));
  await gate.append(id, assistant('Yes.'));
}
