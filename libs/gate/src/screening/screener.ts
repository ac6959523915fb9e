import { Screen, type ScreenOptions, type ScreenResult, type SourceMessage } from '@palimpsest/checks';
import type { Ledger } from '@palimpsest/ledger';
import { Child } from '@palimpsest/runtime';
import type { ScreenCalls, SentMessage } from './screen.worker.js';

/** So little text is screened in a few milliseconds, which is less than it takes to hand it over. */
const MOST_INLINE_CHARACTERS = 32 * 1024;
const BATCH_CHARACTERS = 256 * 1024;
const IDLE_MS = 5 * 60_000;

type Source = Iterable<SourceMessage> | AsyncIterable<SourceMessage>;

const screeners = new WeakMap<Ledger, Screener>();

async function* inBatches(source: Source): AsyncGenerator<SourceMessage[], undefined> {
  let batch: SourceMessage[] = [];
  let characters = 0;
  for await (const each of source) {
    batch.push(each);
    if ((characters += each.message.text.length) < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function isSmall(
  { summary, kept, context = '', facts = [] }: ScreenOptions,
  first: SourceMessage[],
): boolean {
  const texts = [
    summary,
    context,
    JSON.stringify(facts),
    ...[...kept, ...first.map(({ message }) => message)].map(({ text }) => text),
  ];
  return texts.reduce((sum, { length }) => sum + length, 0) <= MOST_INLINE_CHARACTERS;
}

const asSent = ({ message, ...place }: SourceMessage): SentMessage => ({ ...place, text: message.text });

/** Screens a summary against its source: in the ledger's `Screener` if it has one, and otherwise on this thread. */
export async function runScreen(
  ledger: Ledger,
  options: ScreenOptions,
  source: Source,
): Promise<ScreenResult> {
  const batches = inBatches(source);
  const { value: first = [] } = await batches.next();
  const screener = screeners.get(ledger);
  if (screener && !isSmall(options, first)) return screener.screen(options, first, batches);
  const screen = new Screen(options);
  for (const message of first) screen.read(message);
  for await (const batch of batches) for (const message of batch) screen.read(message);
  return screen.finish();
}

/** Runs a server's screens in a process of their own, so that other requests never wait for one. */
export class Screener {
  #child: Child<ScreenCalls> | undefined;
  #idle: NodeJS.Timeout | undefined;
  #started = 0;
  #running = 0;

  private constructor(private readonly ledger: Ledger) {}

  /** Takes over the ledger's screens until `stop`. The process starts with the first that needs it. */
  static startFor(ledger: Ledger): Screener {
    const screener = new Screener(ledger);
    screeners.set(ledger, screener);
    return screener;
  }

  async screen(
    { summary, kept, context, contract, facts, actions, evidence, listLost }: ScreenOptions,
    first: SourceMessage[],
    rest: AsyncIterable<SourceMessage[]>,
  ): Promise<ScreenResult> {
    if (!this.#child?.isOpen) this.#child = new Child('screen');
    const [child, id] = [this.#child, this.#started++];
    clearTimeout(this.#idle);
    this.#running++;
    try {
      const terms = { summary, context, contract, facts, actions, evidence, listLost };
      await child.call('open', id, { ...terms, kept: kept.map(({ text }) => text) });
      await child.call('read', id, first.map(asSent));
      for await (const batch of rest) await child.call('read', id, batch.map(asSent));
      return await child.call('finish', id);
    } finally {
      child.call('close', id).catch(() => undefined);
      if (--this.#running === 0) this.#idle = setTimeout(() => void child.stop(), IDLE_MS).unref();
    }
  }

  async stop(): Promise<void> {
    if (screeners.get(this.ledger) === this) screeners.delete(this.ledger);
    clearTimeout(this.#idle);
    await this.#child?.stop();
  }
}
