import { type Probe, transcriptPart } from '@palimpsest/checks';
import {
  type BuiltRequest,
  controlRequest,
  probeRequest,
  sourceRequest,
  summaryRequest,
  summaryText,
} from '@palimpsest/claude';
import { type Branch, emptyBranch, type Examination, type SourcePart } from '@palimpsest/domain';
import { bodyAt, readOnce, type RecalledEvent } from '@palimpsest/runtime';
import { contentOf, recallMessages } from '../conversations/branch-messages.js';
import { configurationAt } from '../conversations/configuration.js';
import {
  candidateMessage,
  type ConversationHistory,
  coveredMessages,
  droppedInstructions,
} from '../conversations/materials.js';
import { pinMessage } from '../conversations/pins.js';
import { FIRST_MAX_TOKENS, type Question } from '../meaning/question.js';
import { quotationsIn, sourceMessages } from '../meaning/source.js';

/** The same events always build the same request, so a request is never stored whole. */
export async function buildRequest(
  history: ConversationHistory,
  compaction: Examination,
  event: RecalledEvent<'compaction.requested' | 'check.requested'>,
): Promise<BuiltRequest> {
  const { kind, control, part, repair, candidate = 0, tail = emptyBranch() } = event.envelope.meta;
  const { maxTokens, instructions: summaryPrompt, probe, question } = event.body.value;
  if (question)
    return questionRequest(history, compaction, { question: question as Question, tail, part, maxTokens });
  const basis = { ...(await basisOf(history, compaction)), maxTokens };
  if (kind === 'summary') {
    const messages = await coveredMessages(history, compaction);
    return summaryRequest({
      ...basis,
      messages,
      maxTokens: maxTokens ?? FIRST_MAX_TOKENS,
      instructions: summaryPrompt,
    });
  }

  const summary = await candidateMessage(history, candidate);
  const kept = contentOf(await recallMessages(history, tail));
  const messages = [summary, ...kept];
  const instructions = await readOnce(history, JSON.stringify(['dropped', candidate, tail]), () =>
    droppedInstructions(history, compaction, messages),
  );
  if (control) return controlRequest({ ...basis, messages, control, instructions });

  // The model is probed with the pins and the instructions that it will have after the commit.
  const pins = repair === undefined ? '' : `${summaryText(await pinMessage(history, repair))}\n\n`;
  const { prompt, items } = probe as Probe;
  // Probes that are sent together cannot read each other's cache, so only the first writes it, for those after a repair.
  const sharesBranch = repair !== undefined || ('repairs' in compaction && items[0]?.id === 'q1');
  return probeRequest({ ...basis, messages, instructions, sharesBranch, prompt: pins + prompt });
}

const basisOf = (history: ConversationHistory, { revision, configuration }: Examination) =>
  readOnce(history, `basis ${revision}`, async () => {
    const opened = await bodyAt<'check.opened'>(history, revision);
    return {
      configuration:
        configuration === null ? { model: 'unknown' } : await configurationAt(history, configuration),
      parameters: opened.get('parameters'),
      model: opened.value.model,
    };
  });

/** Builds a request that asks a question on the source, or on a part of it. */
export async function questionRequest(
  history: ConversationHistory,
  compaction: Examination,
  {
    question,
    tail,
    part,
    maxTokens,
  }: { question: Question; tail: Branch; part?: SourcePart; maxTokens?: number },
): Promise<BuiltRequest> {
  const basis = await basisOf(history, compaction);
  const { prompt, model = basis.model, forbidsTools } = question;
  const asked = part
    ? {
        messages: [],
        prompt: `${transcriptPart(await quotationsIn(history, compaction, tail).transcript(), part)}\n\n${prompt}`,
        forbidsTools: true,
      }
    : { messages: contentOf(await sourceMessages(history, compaction, tail)), prompt, forbidsTools };
  return sourceRequest({ ...basis, ...asked, model, maxTokens: maxTokens ?? FIRST_MAX_TOKENS });
}
