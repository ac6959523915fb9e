// The features that leave the world as it is. features.bench.ts explains a row.
import { consistencyProof, inclusionProof, readAppEvents, readLog } from '@palimpsest/events';
import { listActions, listConversations, readBranch, readTimeline } from '@palimpsest/gate';
import { askLedger, lineageQuestion, SparqlService, questionNamed } from '@palimpsest/inspection';
import { verifyLedger } from '@palimpsest/operations';
import { verifyPacket } from '@palimpsest/packet';
import { checkProvenance } from '@palimpsest/provenance';
import {
  conversationCost,
  conversationProvenance,
  exportPacket,
  writeFileAtomically,
} from '@palimpsest/reporting';
import { readDossier, readQueue } from '@palimpsest/review';
import { operator } from '@palimpsest/runtime';
import { readFileSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fill, press, shows } from '../../support/browser.js';
import { times } from './content.js';
import { LONG } from './world.js';

const FORMATS = ['turtle', 'jsonld', 'json', 'provn', 'nquads', 'rdfxml'];
const QUERY = 'SELECT ?type (COUNT(*) AS ?n) { ?event pal:eventType ?type } GROUP BY ?type';
const SHORT = 'PV-200000';
const QUESTIONS = times(20, (n) => questionNamed(`${n + 1}`));

const get = (path) => (w) => w.as.reviewer(path(w));
const ofLong = (view) => get(({ id }) => `/v1/conversations/${id}/${view}`);
const tab = (name) => (w) => [`/conversations/${w.id}/${name}`];
const sound = ({ ok, valid, findings, violations }) => {
  if (!(ok ?? valid)) throw new Error(JSON.stringify(findings ?? violations));
};
const graph = async (w, format) =>
  text(await conversationProvenance(w.workspace, operator, w.id, { format }));
const exportTo = (w, output) => exportPacket(w.workspace, operator, { conversations: [w.id] }, output);

const asking = (subject, grows) => {
  const given = ({ name }) => ({ subject, ...{ fact: { field: 'dose' } }[name] });
  const all = (ask) => async (w) => {
    for (const question of QUESTIONS) await ask(w, question, given(question));
  };
  return {
    grows,
    library: all((w, question, parameters) => askLedger(w.workspace, operator, question, parameters)),
    HTTP: all((w, { name }, parameters) =>
      w.as.owner(`/v1/questions/${name}?${new URLSearchParams(parameters)}`),
    ),
  };
};

export const READING = {
  'list, a page': {
    library: (w) => listConversations(w.workspace, operator, { limit: 5 }),
    HTTP: get(() => '/v1/conversations?limit=5'),
    CLI: () => ['list', '--limit', 5],
    console: () => ['/conversations'],
  },
  'show, the whole timeline': {
    grows: true,
    library: (w) => readTimeline(w.workspace, operator, w.id),
    HTTP: ofLong('timeline'),
    CLI: (w) => ['show', w.id],
  },
  'show, the first screen': { console: tab('') },
  branch: {
    library: (w) => readBranch(w.workspace, operator, w.id),
    HTTP: ofLong('branch'),
    CLI: (w) => ['branch', w.id],
    console: tab('branch'),
  },
  'branch, at an earlier position': {
    grows: true,
    library: (w) => readBranch(w.workspace, operator, w.id, w.last.receipt.position - 1),
    HTTP: get((w) => `/v1/conversations/${w.id}/branch?at=${w.last.receipt.position - 1}`),
    CLI: (w) => ['branch', w.id, '--at', w.last.receipt.position - 1],
  },
  'list actions': {
    grows: true,
    library: (w) => listActions(w.workspace, operator, w.id),
    HTTP: ofLong('actions'),
    console: tab('actions'),
  },
  "an app's stream, a page": {
    library: (w) => readAppEvents(w.workspace, operator, 'audit', { from: w.size - 2, limit: 3 }),
    HTTP: get((w) => `/v1/streams/audit/events?from=${w.size - 2}&limit=3`),
  },
  'events, a page': {
    library: (w) => readLog(w.workspace, operator, { from: w.size * 10, limit: 100 }),
    HTTP: get((w) => `/v1/events?from=${w.size * 10}&limit=100`),
    console: () => ['/trail'],
  },
  'events, all': { grows: true, CLI: () => ['events'] },
  'proofs and the checkpoint': {
    library: (w) => Promise.all([inclusionProof(w.workspace, 9), consistencyProof(w.workspace, { from: 9 })]),
    HTTP: (w) =>
      Promise.all(
        ['inclusion?position=9', 'consistency?from=9'].map((p) => w.as.reviewer(`/v1/proofs/${p}`)),
      ),
    CLI: () => ['checkpoint'],
  },
  ...Object.fromEntries(
    FORMATS.map((format) => [
      `prov, ${format}`,
      {
        grows: true,
        library: (w) => graph(w, format),
        // An interface does the same for every format, so one of them stands for all.
        ...(format === 'turtle' && {
          HTTP: ofLong(`provenance?format=${format}`),
          CLI: (w) => ['prov', w.id, '--format', format],
        }),
        ...(format === 'json' && { console: tab('provenance') }),
      },
    ]),
  ),
  'prov check': {
    grows: true,
    async prepare(w) {
      if (!w.graph) writeFileSync((w.graph = w.path('.ttl')), await graph(w, 'turtle'));
      return w.graph;
    },
    library: async (_, fileName) =>
      sound(
        await checkProvenance(readFileSync(fileName, 'utf8'), {
          fileName,
          shapes: async () => readFileSync('prov-ontology/shapes.ttl', 'utf8'),
        }),
      ),
    CLI: (_, file) => ['prov', 'check', file],
  },
  export: {
    grows: true,
    library: (w) => exportTo(w, new Writable({ write: (_chunk, _encoding, done) => done() })),
    HTTP: (w) => w.as.reviewer('/v1/packets', { conversations: [w.id] }),
    CLI: (w) => ['export', w.id, '-o', w.path('.zip')],
    console: (w) => [
      `/export?conversation=${w.id}`,
      (page) =>
        fill(page, { Purpose: 'Audit', Recipient: 'QA' })
          .then(() => press(page, 'Export'))
          .then(() => shows(page, 'Saved as')),
    ],
  },
  'verify a packet': {
    grows: true,
    async prepare(w) {
      if (!w.packet)
        await writeFileAtomically((w.packet = w.path('.zip')), {}, (output) => exportTo(w, output));
      return w.packet;
    },
    library: async (_, file) => sound(await verifyPacket(file)),
    HTTP: async (w, file) =>
      sound(await w.as.reviewer('/v1/packets/verify', readFileSync(file), 'application/zip')),
    CLI: (_, file) => ['verify', file],
    console: (_, file) => [
      '/verify',
      (page) =>
        page
          .getByLabel('Drop a packet here')
          .setInputFiles(file)
          .then(() => shows(page, 'is intact')),
    ],
  },
  'verify the ledger': {
    grows: true,
    library: async (w) => sound(await verifyLedger(w.location, {})),
    CLI: () => ['verify'],
  },
  'ask every question, of a short case': asking(SHORT, false),
  'ask every question, of a long case': asking(LONG, true),
  'ask for all attempts': {
    grows: true,
    CLI: () => ['ask', 'attempts', LONG],
    console: () => [`/questions/attempts?subject=${LONG}`],
  },
  lineage: {
    grows: true,
    library: (w) => askLedger(w.workspace, operator, lineageQuestion, { subject: LONG, field: 'dose' }),
    HTTP: get(() => `/v1/lineage?subject=${LONG}&field=dose`),
    CLI: () => ['lineage', LONG, '--field', 'dose'],
    console: () => [`/lineage?subject=${LONG}&kind=field&of=dose`],
  },
  SPARQL: {
    grows: true,
    wall: true,
    // A new event outdates the graph that the server keeps.
    prepare: (w) => w.library.events('audit', { type: 'noted', data: {}, subjects: [LONG] }),
    library(w) {
      const queries = new SparqlService(w.workspace);
      return queries.run(operator, { subject: LONG, query: QUERY }).finally(() => queries.close());
    },
    HTTP: (w) => w.as.reviewer('/sparql', { subject: LONG, query: QUERY }),
    CLI: () => ['query', QUERY, '--subject', LONG],
    console: () => [
      '/query',
      (page) =>
        fill(page, { 'Case number': LONG })
          .then(() => press(page, 'Run'))
          .then(() => shows(page, /^\d+ rows$/)),
    ],
  },
  cost: {
    grows: true,
    library: (w) => conversationCost(w.workspace, operator, { conversation: w.id }),
    HTTP: ofLong('cost'),
    CLI: (w) => ['cost', w.id],
    console: tab('cost'),
  },
  'review, a page of the queue': {
    library: (w) => readQueue(w.workspace, operator, { limit: 5 }),
    HTTP: get(() => '/v1/review/queue?limit=5'),
    console: () => ['/queue'],
  },
  'review, all that waits': { grows: true, CLI: () => ['review', 'list'] },
  "review, a long case's last compaction": {
    grows: true,
    library: (w) => readDossier(w.workspace, operator, w.last.id),
    HTTP: get((w) => `/v1/review/compactions/${w.last.id}`),
    CLI: (w) => ['review', 'show', w.last.id],
    console: (w) => [`/compactions/${w.last.id}`],
  },
};
