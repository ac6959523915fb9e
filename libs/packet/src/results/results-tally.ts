import { kindOf, signatureOf, typed } from '@palimpsest/domain';
import type { Envelope } from '@palimpsest/ledger';
import type { PinnedStream } from '../contents.js';
import { ConversationTally } from './conversation-tally.js';
import type { Results, SignatureResult } from './results.js';

/** A signature in a stream of these kinds bears on the chosen conversations. */
const SIGNED_KINDS = ['contract', 'run', 'erasure'];
const NONE: ReadonlySet<number> = new Set();

/** Works out a packet's results. It does no I/O, and keeps a few counts for each conversation but no messages. */
export class ResultsTally {
  readonly #conversations = new Map<string, ConversationTally>();
  readonly #signatures: Omit<SignatureResult, 'withdrawn'>[] = [];
  readonly #withdrawn = new Map<string, Set<number>>();

  /** Takes each stream's envelopes in their order. Streams may come one after another, or interleaved. */
  add(envelope: Envelope, role: PinnedStream['role'] | undefined): void {
    const event = typed(envelope);
    const { stream, revision, position } = event;
    const kind = kindOf(stream);
    if (role === 'chosen' && kind === 'conv') {
      if (revision === 0) this.#conversations.set(stream, new ConversationTally(event));
      this.#conversations.get(stream)?.add(event);
    } else if (!SIGNED_KINDS.includes(kind)) return;

    const signature = signatureOf(event);
    if (!signature) return;
    const { signer, role: signedAs, meaning, method } = signature;
    this.#signatures.push({ stream, revision, position, signer, role: signedAs, meaning, method });
    if (event.type === 'signature.withdrawn')
      this.#withdrawn.set(stream, (this.#withdrawn.get(stream) ?? new Set<number>()).add(event.meta.signed));
  }

  finish(): Results {
    const withdrawnIn = (stream: string) => this.#withdrawn.get(stream) ?? NONE;
    return {
      conversations: [...this.#conversations]
        .sort(([, a], [, b]) => a.position - b.position)
        .map(([stream, tally]) => tally.finish(withdrawnIn(stream))),
      signatures: this.#signatures
        .map((signature) => ({
          ...signature,
          withdrawn: withdrawnIn(signature.stream).has(signature.revision),
        }))
        .sort((a, b) => a.position - b.position),
    };
  }
}
