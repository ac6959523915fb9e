import { listAt, textAt, valueAt } from '@palimpsest/claude';
import { answersIn } from '../probes/oracle.js';
import type { Piece } from '../screen/pieces.js';
import type { CrossCheck, Difference, Doubt, OwedItem, Treatment } from '../state.js';
import { excerpt } from '../values/text.js';
import { notFound, UNREADABLE } from './doubts.js';
import { findIn, type Quotations } from './quotations.js';

const MAX_DIFFERENCES = 100;
const MAX_PASSAGES = 12;
const TOO_MANY: Doubt = { detail: `The answer has more than ${MAX_DIFFERENCES} differences.` };

export interface CrossCheckSource {
  summary: string;
  owed: OwedItem[];
  asksDifferences: boolean;
  /** The whole branch, of which the summary replaces the messages up to the revision `cut`. */
  quotations: Quotations;
  cut: number;
  /** The system prompt and tools, which outlive a summary. */
  context?: string;
}

/** Keeps of a checker's answer what its quotations bear out. All else is a doubt, and never a pass. */
export async function readCrossCheck(text: string, source: CrossCheckSource): Promise<CrossCheck> {
  const answer = answersIn(text)?.value;
  if (!answer || (source.asksDifferences && !Array.isArray(answer.differences)))
    return { treatments: [], differences: [], doubts: [UNREADABLE] };
  const differences = source.asksDifferences ? listAt(answer, 'differences') : [];
  const read: (Treatment | Difference | Doubt)[] = [];
  for (const [index, item] of source.owed.entries())
    read.push(await treatmentOf(item, valueAt(answer, 'owed', `o${index + 1}`), source));
  for (const claim of differences.slice(0, MAX_DIFFERENCES)) {
    const difference = await differenceOf(claim, source);
    if (difference) read.push(difference);
  }
  if (differences.length > MAX_DIFFERENCES) read.push(TOO_MANY);
  return {
    treatments: read.filter((each) => 'status' in each),
    differences: read.filter((each) => 'kind' in each),
    doubts: read.filter((each) => 'detail' in each),
  };
}

const whyOf = (claim: unknown): string | undefined => {
  const why = textAt(claim, 'why')?.trim();
  return why ? excerpt(why.replace(/\s+/g, ' '), 0, 250) : undefined;
};

async function treatmentOf(
  { about, statement }: OwedItem,
  claim: unknown,
  source: CrossCheckSource,
): Promise<Treatment | Doubt> {
  const { summary, quotations, cut } = source;
  await quotations.pause();
  const status = textAt(claim, 'status');
  const quotes = [valueAt(claim, 'quote') ?? '']
    .flat()
    .slice(0, MAX_PASSAGES)
    .map((quote) => (typeof quote === 'string' ? quote : JSON.stringify(quote)));
  const [first = ''] = quotes;
  const unfound = (quote: string, where: string): Doubt => ({
    ...notFound({ text: statement }, quote, where),
    about,
  });
  if (status === 'missing') return { about, status };
  if (status === 'doubted') {
    const quotation = await quotations.find(first);
    return quotation ? { about, status, quotation, why: whyOf(claim) } : unfound(first, 'the conversation');
  }
  if (status !== 'kept' && status !== 'changed')
    return { detail: `The answer gives no status for: ${JSON.stringify(excerpt(statement, 0, 150))}`, about };
  const inSummary = quotes.map((quote) => findIn(summary, quote));
  const passages = [...inSummary];
  const isKept = ({ revision, origin }: Piece): boolean => revision > cut && origin !== 'summary';
  if (status === 'kept')
    for (const [index, quote] of quotes.entries())
      passages[index] ??= (await quotations.find(quote, isKept))?.text;
  const lacking = passages.length === 0 ? 0 : passages.indexOf(undefined);
  if (lacking !== -1) return unfound(quotes[lacking] ?? '', 'the summary');
  const where = inSummary.some(Boolean) ? 'summary' : 'kept-turns';
  return {
    about,
    status,
    passages: passages as string[],
    where,
    why: status === 'changed' ? whyOf(claim) : undefined,
  };
}

async function differenceOf(
  claim: unknown,
  source: CrossCheckSource,
): Promise<Difference | Doubt | undefined> {
  const { summary, quotations, cut, context = '' } = source;
  await quotations.pause();
  const kind = textAt(claim, 'kind');
  if (kind !== 'contradicted' && kind !== 'unsupported' && kind !== 'omitted')
    return { detail: `A difference is of no kind that was asked for: ${JSON.stringify(whyOf(claim) ?? '')}` };
  const [said = '', quote = ''] = [textAt(claim, 'summary'), textAt(claim, 'conversation')];
  const why = whyOf(claim);
  const passage = kind === 'omitted' ? undefined : findIn(summary, said);
  if (kind !== 'omitted' && !passage) return notFound({ why }, said, 'the summary');
  if (kind === 'unsupported') return { kind, passage, why };

  const quotation = await quotations.find(
    quote,
    ({ revision, origin }) => revision <= cut || origin === 'summary',
  );
  // The kept turns and the system prompt stay in view, and system messages are stated again, so none can be omitted.
  const staying = quotation ? undefined : ((await quotations.find(quote)) ?? findIn(context, quote));
  if (!quotation && !staying) return notFound(claim, quote, 'the conversation', quotations);
  if (kind === 'omitted')
    return quotation && quotation.origin !== 'system' ? { kind, quotation, why } : undefined;
  return { kind, passage, quotation: quotation ?? (typeof staying === 'object' ? staying : undefined), why };
}
