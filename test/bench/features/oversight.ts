// What a QA lead or an operator reads about the whole ledger. features.bench.ts explains a row.
import { readIntegrity } from '@palimpsest/operations';
import { readCases, readOverview } from '@palimpsest/overview';
import { searchConversations, Trail, trailCsv } from '@palimpsest/review';
import { operator } from '@palimpsest/runtime';
import { randomInt } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { openCase } from './world.js';

const SHORT = 'PV-200000';
const get = (path) => (w) => w.as.reviewer(path);
const trailOf = (w, filter) => Trail.of(w.workspace, operator, filter);

/** Readings are left out, since those of earlier rows would fill the page before the case's own events are found. */
const caseTrail = (prepare) => ({
  prepare,
  library: async (w, subject) => (await trailOf(w, { subject, readings: false })).page('trail'),
  HTTP: (w, subject) => w.as.reviewer(`/v1/review/trail?subject=${subject}&readings=false`),
});

export const OVERSIGHT = {
  'the Overview': {
    library: (w) => readOverview(w.workspace, operator),
    HTTP: get('/v1/overview'),
    console: () => ['/overview'],
  },
  "the Overview's cases, a page": {
    library: (w) => readCases(w.workspace, operator, { topic: 'waiting', limit: 5 }),
    HTTP: get('/v1/overview/cases?topic=waiting&limit=5'),
  },
  'search for a case': {
    library: (w) => searchConversations(w.workspace, operator, { text: SHORT, limit: 5 }),
    HTTP: get(`/v1/review/search?q=${SHORT}&limit=5`),
  },
  'the trail of an old case': caseTrail(() => SHORT),
  'the trail of a new case': caseTrail(async (w) => {
    const name = `PV-${randomInt(1e8, 1e9)}`;
    return openCase(w.library, name, 'unattended').then(() => name);
  }),
  'the trail as CSV': {
    grows: true,
    library: async (w) => text(trailCsv(await trailOf(w, { readings: false }))),
    HTTP: get('/v1/review/trail.csv?readings=false'),
  },
  "the trail's coverage": { HTTP: get('/v1/review/trail/coverage'), console: () => ['/trail/reviews'] },
  integrity: {
    library: (w) => readIntegrity(w.workspace, operator),
    HTTP: get('/v1/review/integrity'),
    console: () => ['/integrity'],
  },
  'count every record by whether it is due': {
    grows: true,
    HTTP: (w) => w.as.owner('/v1/retention/due'),
    CLI: () => ['retention', 'due'],
  },
  metrics: { HTTP: (w) => w.as.monitor('/metrics') },
};
