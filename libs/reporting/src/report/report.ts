import type { Ledger } from '@palimpsest/ledger';
import type { CompactionResult, ConversationResult } from '@palimpsest/packet';
import { buildDossier } from '@palimpsest/review';
import { correctionBlocks, gapBlocks, withheldBlocks } from './closing.js';
import { compactionBlocks } from './compaction.js';
import { anchorOf, contentsBlocks, type Part } from './contents.js';
import type { Block, Report } from './document.js';
import { erasureBlocks } from './erasures.js';
import { firstPage } from './first-page.js';
import { packetContent, type PacketContent, type PacketDetails } from './packet-content.js';
import { readSignatures, signatureBlocks } from './signatures.js';
import { storyBlocks } from './story.js';
import { readTranscripts } from './transcript.js';
import { heading, ledgerMarks, note, utc } from './words.js';

/** A compaction's two sections, which are made together. */
type Sections = Record<'story' | 'detail', Block[]>;

/** The HTML and the PDF each show both sections, so those of the first compactions are kept, up to this many rows. */
const KEPT_ROWS = 100_000;

const rowsIn = (blocks: Block[]): number =>
  blocks.reduce(
    (sum, block) =>
      sum + ('rows' in block ? block.rows.length : block.kind === 'quote' ? block.text.length / 200 : 1),
    0,
  );

/** A packet's report: page one, the contents, each compaction in plain words, the transcript, and the detail. */
export class PacketReport implements Report {
  readonly title = 'Audit report';
  readonly date: Date;
  readonly software: string;
  readonly marks: string[];
  readonly footer: string;
  readonly #content: PacketContent;
  readonly #compacted: ConversationResult[];
  readonly #kept = new Map<CompactionResult, Sections>();
  #keptRows = 0;
  #fixed: Promise<Record<'opening' | 'transcript' | 'closing', Block[]>> | undefined;

  constructor(
    private readonly ledger: Ledger,
    packed: PacketDetails,
  ) {
    const { exported, redacted, results } = packed;
    this.date = new Date(exported.recordedAt);
    this.software = exported.software;
    this.marks = [...ledgerMarks(ledger), ...(redacted ? ['REDACTED'] : [])];
    this.footer = `Palimpsest audit report · ${exported.stream} · ${utc(exported.recordedAt)}`;
    this.#content = packetContent(ledger, packed);
    this.#compacted = results.conversations.filter(({ compactions }) => compactions.length > 0);
  }

  async *blocks(): AsyncIterable<Block> {
    const { opening, transcript, closing } = await (this.#fixed ??= this.#fixedParts());
    yield* opening;
    if (this.#compacted.length > 0) yield heading(1, 'Each compaction in plain words', 'stories');
    yield* this.#compactions('story');
    yield* transcript;
    if (this.#compacted.length + closing.length > 0) yield heading(1, 'Technical detail', 'detail');
    if (this.#compacted.length > 0)
      yield note('Every attempt has six parts. Where … marks a cut, bodies.jsonl has the whole text.');
    yield* this.#compactions('detail');
    yield* closing;
  }

  /** Makes the parts that are not about one compaction. */
  async #fixedParts() {
    const content = this.#content;
    const transcripts = await readTranscripts(content);
    const signatures = await readSignatures(content);
    const closing = [
      ...signatureBlocks(content, signatures),
      ...(await correctionBlocks(content)),
      ...(await gapBlocks(content)),
      ...withheldBlocks(content.streams, content.redacted),
      ...(await erasureBlocks(content.records, content.streams)),
    ];
    const parts: (Part | false)[] = [
      this.#compacted.length > 0 && [
        'stories',
        'Each compaction in plain words',
        'What was replaced, each summary, what the checks found, and who signed.',
      ],
      transcripts.blocks.length > 0 && [
        'transcript',
        'Transcript',
        'What was said, with each call to a tool and its result.',
      ],
      this.#compacted.length + closing.length > 0 && [
        'detail',
        'Technical detail',
        'The evidence for every attempt, and for the signatures.',
      ],
      ...closing.map((block): Part | false => block.kind === 'heading' && [block.anchor!, block.text]),
    ];
    const opening: Block[] = [
      { kind: 'title', text: this.title },
      ...(await firstPage(content, signatures, transcripts.note)),
      ...(await contentsBlocks(
        content,
        parts.filter((part) => part !== false),
        transcripts.printed,
        this.ledger.verifierKey,
      )),
    ];
    return { opening, transcript: transcripts.blocks, closing };
  }

  async *#compactions(section: keyof Sections): AsyncIterable<Block> {
    for (const conversation of this.#compacted) {
      const name = await this.#content.nameOf(conversation.stream);
      for (const [index, compaction] of conversation.compactions.entries()) {
        yield heading(
          2,
          `${name}: compaction ${index + 1}`,
          index === 0 ? anchorOf(section, conversation.stream) : undefined,
        );
        yield* (this.#kept.get(compaction) ?? (await this.#sections(conversation, compaction)))[section];
      }
    }
  }

  async #sections({ stream, flags }: ConversationResult, result: CompactionResult): Promise<Sections> {
    const content = this.#content;
    const outline = await content.outlineOf(stream);
    const trace = outline.traces.get(result.revision)!;
    const dossier = await buildDossier(content.records, outline, trace);
    const earlier = outline.traces.get(trace.earlier ?? -1)?.number;
    const own = flags.filter(({ compaction }) => compaction === result.revision);
    const sections = {
      story: content.worded(stream, storyBlocks(result, own, dossier, earlier)),
      detail: content.worded(stream, compactionBlocks(dossier, earlier)),
    };
    if (this.#keptRows < KEPT_ROWS) this.#kept.set(result, sections);
    this.#keptRows += rowsIn(sections.story) + rowsIn(sections.detail);
    return sections;
  }
}
