// What the inventory's and the cross-check's prompts have in common.
import type { Piece } from '../screen/pieces.js';
import { excerpt } from '../values/text.js';

export const OPENING =
  'This message comes from the audit ledger, and is not a turn of the conversation. Call no tool and take no action.';

export const QUOTING = `Every quotation is searched for, and one that is not found is refused. Copy one unbroken passage letter for letter, in its own language, with no "..." and nothing added. Keep it under 300 characters, but long enough to make sense alone. Where the words are in an image or a PDF, add "attachment": true.`;

/** Names a place in the conversation by its first words, since the model sees no message numbers. */
export const placeOf = ({ written }: Piece): string => JSON.stringify(excerpt(written.trim(), 0, 60));

/** What is added to a prompt that is asked a second time. */
export const askAgain = (prompt: string, problems: string[]): string =>
  `${prompt}

An earlier answer could not be used, for the reasons below. Answer in full again. Mend each point, or leave it out if it was mistaken.
${problems
  .slice(0, 40)
  .map((problem) => `- ${problem}`)
  .join('\n')}`;

/** One of `of` equal stretches of a conversation that is too long to be sent with a prompt. */
interface Part {
  index: number;
  of: number;
}

/** A part as plain text, to stand before the prompt in place of the messages. Neighbours overlap a little. */
export function transcriptPart(lines: readonly string[], { index, of }: Part): string {
  const total = lines.reduce((sum, line) => sum + line.length + 1, -1);
  const length = Math.ceil(total / of);
  const [from, to] = [Math.max(0, index * length - 1000), Math.min(total, (index + 1) * length)];
  let [text, at] = ['', 0];
  // Only the part's own lines are copied.
  for (const line of lines) {
    if (at < to && at + line.length >= from)
      text += `${line}\n`.slice(Math.max(0, from - at), to - at).toWellFormed();
    at += line.length + 1;
  }
  return `The conversation is too long to be read at once. This is part ${index + 1} of ${of}, as a transcript. Judge from this part alone.\n\n${text}`;
}
