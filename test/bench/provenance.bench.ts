import { RULES_VERSION } from '@palimpsest/domain';
import { openLedger } from '@palimpsest/ledger';
import { writeProvenance } from '@palimpsest/provenance';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { CONTEXT } from '../../libs/provenance/src/formats/jsonld.js';
import { provenanceQuads } from '../../libs/provenance/src/quads.js';
import { prefixesFor } from '../../libs/provenance/src/vocabulary.js';
import { Story, Thread } from '../support/prov-story.js';
import { atLeast, atMost, median, ratiosOf, type Result, spread, timed } from './measure.js';

const MAX_MEGABYTES = 250;
const ROUNDS = 3;
/** For each format, its peers, and how many times as fast as each ours should be. */
const PEERS = { turtle: { 'rdflib.js': 5, 'N3.js': 1 }, jsonld: { 'jsonld.js': 3 } };
const CHILD = '--provenance-writer';

const quadsOf = (ledger) => provenanceQuads(() => ledger.read(), { origin: ledger.origin });

async function countTriples(quads) {
  let count = 0;
  for await (const batch of quads) count += batch.length;
  return count;
}

/** Forty turns of 1 KB, with a tool action and a signed compaction after every ten. */
function converse(story, number) {
  const thread = new Thread(story, number);
  for (let turn = 1; turn <= 40; turn++) {
    thread.say();
    thread.say(1, { exchange: thread.exchange() });
    if (turn % 10 > 0) continue;
    const action = thread.intend(`operation ${turn}`);
    action('authorized', 'allowed', { by: 'policy' });
    for (const state of ['issued', 'completed']) action('advanced', state);
    thread.open(2);
    thread.attempt();
    thread.judge();
    thread.approve();
    thread.commit();
  }
}

async function fillLedger(folders, triples) {
  const story = new Story().setUp();
  converse(story, 1);
  const count = () => countTriples(provenanceQuads(story.source, { origin: '' }));
  const first = await count();
  converse(story, 2);
  const conversations = Math.ceil(triples / ((await count()) - first));
  for (let number = 3; number <= conversations; number++) converse(story, number);

  const ledger = await openLedger({ ...folders, create: {} });
  const appends = story.events.slice(1).map(({ envelope, body }) => {
    const { stream, scope, actor, type, meta, outcome, relies } = envelope;
    const text = type === 'message.appended' ? body.replace('patient', 'word '.repeat(200)) : body;
    const events = [{ type, meta, outcome, relies, body: text }];
    return ledger.append({
      actor,
      rules: RULES_VERSION,
      writes: [{ stream, scope, expected: 'any', events }],
    });
  });
  await Promise.all(appends);
  const written = await countTriples(quadsOf(ledger));
  await ledger.close();
  return written;
}

const ours = (format) => async (ledger, file) => () =>
  pipeline(
    writeProvenance(() => ledger.read(), { origin: ledger.origin, format }),
    createWriteStream(file),
  );

/** Each prepares, and returns the work to time. Ours reads and maps the ledger; a peer is handed the triples. */
const WRITERS = {
  turtle: ours('turtle'),
  jsonld: ours('jsonld'),

  async 'rdflib.js'(ledger, file) {
    const rdf = await import('rdflib');
    const statements = [];
    const graph = rdf.sym('urn:palimpsest:graph');
    const term = ({ termType, value, datatype }) =>
      termType === 'Literal' ? rdf.literal(value, rdf.sym(datatype.value)) : rdf.sym(value);
    for await (const quads of quadsOf(ledger)) {
      for (const { subject, predicate, object } of quads)
        statements.push(rdf.st(term(subject), term(predicate), term(object), graph));
    }
    const namespaces = prefixesFor(ledger.origin);
    return () => {
      // It serialises only from its own store.
      const store = rdf.graph();
      store.addAll(statements);
      return writeFile(
        file,
        rdf.serialize(graph, store, undefined, 'text/turtle', undefined, { namespaces }),
      );
    };
  },

  async 'N3.js'(ledger, file) {
    const { DataFactory, Writer } = await import('n3');
    const term = ({ termType, value, datatype }) =>
      termType === 'Literal'
        ? DataFactory.literal(value, DataFactory.namedNode(datatype.value))
        : DataFactory.namedNode(value);
    const triples = [];
    for await (const quads of quadsOf(ledger)) {
      for (const { subject, predicate, object } of quads)
        triples.push(DataFactory.quad(term(subject), term(predicate), term(object)));
    }
    const prefixes = prefixesFor(ledger.origin);
    // It writes a piece for each triple, which is faster gathered in batches than sent to a stream one by one.
    function* batches() {
      let text = '';
      const writer = new Writer({ write: (piece) => (text += piece) }, { prefixes, end: false });
      for (const triple of triples) {
        writer.addQuad(triple);
        if (text.length < 2 ** 16) continue;
        yield text;
        text = '';
      }
      writer.end();
      yield text;
    }
    return () => pipeline(batches, createWriteStream(file));
  },

  async 'jsonld.js'(ledger, file) {
    const { default: jsonld } = await import('jsonld');
    const dataset = [];
    for await (const quads of quadsOf(ledger)) dataset.push(...quads);
    const context = { id: prefixesFor(ledger.origin).id, ...CONTEXT };
    return async () =>
      writeFile(file, JSON.stringify(await jsonld.compact(await jsonld.fromRDF(dataset), context)));
  },
};

const foldersIn = (root) => ({ data: join(root, 'data'), keys: join(root, 'keys') });

/** Each writer has a process of its own, so that its peak memory is its own. */
async function measure(writer, root) {
  const child = fork(fileURLToPath(import.meta.url), [CHILD, writer, root], {
    execArgv: writer.endsWith('.js') ? ['--max-old-space-size=4096'] : [],
  });
  let measured;
  child.on('message', (message) => (measured = message));
  await once(child, 'close');
  if (!measured) throw new Error(`${writer} did not finish.`);
  return measured;
}

if (process.argv[2] === CHILD) {
  const [writer, root] = process.argv.slice(3);
  const ledger = await openLedger(foldersIn(root));
  const work = await WRITERS[writer](ledger, join(root, 'graph'));
  let peak = 0;
  // maxRSS would count the parent's memory from before the fork's exec.
  const sample = () => (peak = Math.max(peak, process.memoryUsage.rss()));
  const sampler = setInterval(sample, 5);
  const { cpu } = await timed(work);
  clearInterval(sampler);
  await ledger.close();
  process.send({ seconds: cpu / 1000, megabytes: sample() / 1e6 }, () => process.exit(0));
}

export async function run({ quick }): Promise<Result[]> {
  const root = mkdtempSync(join(tmpdir(), 'palimpsest-bench-'));
  try {
    const triples = await fillLedger(foldersIn(root), quick ? 200_000 : 1_000_000);
    const results = [];
    for (const [format, peers] of Object.entries(PEERS)) {
      const rounds = [];
      for (let round = 0; round < (quick ? 1 : ROUNDS); round++) {
        const measured = {};
        for (const writer of [format, ...Object.keys(peers)]) measured[writer] = await measure(writer, root);
        rounds.push(measured);
      }
      const of = (writer, what) => rounds.map((round) => round[writer][what]);
      const cpu = (writer) => spread(of(writer, 'seconds'), ' s');
      for (const [peer, target] of Object.entries(peers)) {
        const ratios = ratiosOf(of(peer, 'seconds'), of(format, 'seconds'));
        const detail = `${spread(ratios)}; ${triples} triples in ${cpu(format)} of CPU against ${cpu(peer)}`;
        results.push(atLeast(`ledger to ${format}, against ${peer}`, median(ratios), target, detail));
      }
      const [name, peaks] = [
        `ledger to ${format}, memory against ${MAX_MEGABYTES} MB`,
        of(format, 'megabytes'),
      ];
      results.push(atMost(name, median(peaks) / MAX_MEGABYTES, 1, spread(peaks, ' MB', 0)));
    }
    return results;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
