import { expect, onTestFinished, test, vi } from 'vitest';
import { LogTables } from '../../../libs/store/src/log-tables.js';
import { collect } from '../../support/appends.js';
import { scratchServer } from '../../support/server.js';
import { contractNamed, storyOf, summaryOf } from '../http/story.js';

const PDF = {
  type: 'document',
  source: { type: 'base64', media_type: 'application/pdf', data: 'A'.repeat(100_000) },
};

/** Counts the bytes of bodies that the store hands over, in any of its ways of reading. */
function watchBodies() {
  const read = { bytes: 0 };
  const count = (body) => ((read.bytes += body?.length ?? 0), body);
  for (const method of ['events', 'texts', 'streamEvents']) {
    const original = LogTables.prototype[method];
    const spy = vi.spyOn(LogTables.prototype, method).mockImplementation(async function* (...args) {
      for await (const page of original.apply(this, args))
        yield page.map(({ fetchBody, ...event }) => ({
          ...event,
          body: count(event.body),
          ...(fetchBody && { fetchBody: () => fetchBody().then(count) }),
        }));
    });
    onTestFinished(() => spy.mockRestore());
  }
  const { bodyTexts } = LogTables.prototype;
  const spy = vi.spyOn(LogTables.prototype, 'bodyTexts').mockImplementation(async function* (positions) {
    for await (const page of bodyTexts.call(this, positions)) yield page.map(count);
  });
  onTestFinished(() => spy.mockRestore());
  return read;
}

test('no view reads a summarised PDF, unless it is the one that shows it', async () => {
  const server = await scratchServer();
  const [app, inspector] = [await server.as('app'), await server.as('inspector')];
  const story = storyOf(server, app);
  await story.approve(await server.person('validation-owner'), contractNamed('intake'));
  const path = await story.conversation('intake');
  const { revision: message } = await app.ok(`${path}/messages`, {
    messages: [{ role: 'user', content: [PDF] }],
  });
  await app.ok(`${path}/evidence`, { name: 'Lab report', message });
  await app.ok(`${path}/messages`, { messages: [{ role: 'assistant', content: 'Read.' }] });
  const { next } = await story.snapshot('intake', path);
  const { id, next: commit } = await story.probed(await app.ok(next.postTo, summaryOf()));
  await app.ok(commit.postTo, {});
  // The projections read each event once.
  await inspector.ok('/v1/conversations');

  const read = watchBodies();
  const review = path.replace('/v1', '/v1/review');
  const own = [
    '',
    '/head',
    '/branch',
    '/timeline',
    '/cost',
    '/facts',
    '/evidence',
    '/actions',
    '/permissions',
    '/owed',
  ];
  const views = [
    ...own.map((view) => path + view),
    `${review}/timeline`,
    `${review}/branch`,
    ...['compactions', `compactions/${id}`, 'endings', 'events?bodies=false'].map((view) => `/v1/${view}`),
    ...['queue', 'trail', 'search?q=lab', `compactions/${id}`].map((view) => `/v1/review/${view}`),
  ];
  const readers = [];
  for (const view of [...views, `${review}/messages/${message}`]) {
    read.bytes = 0;
    await inspector.ok(view);
    if (read.bytes >= PDF.source.data.length) readers.push(view);
  }
  expect(readers).toEqual([`${review}/messages/${message}`]);
  expect((await inspector.ok(`${path}/evidence`)).evidence).toMatchObject([{ name: 'Lab report' }]);

  const { ledger } = server.workspace;
  for (const { position, body } of await collect(ledger.readBytes()))
    if (body.length > 100_000) await ledger.sql.run('DELETE FROM log_bodies WHERE position = ?', [position]);
  expect((await inspector.get(`${path}/evidence`)).body.code).toBe('body-missing');
});
