import { describeQuestions, PacketReader } from '@palimpsest/inspection';
import { readPacket } from '@palimpsest/packet';
import { describe, expect, it } from 'vitest';
import { answer } from '../../../apps/verifier/src/worker/routes.js';
import { FROZEN } from '../../formats/frozen.js';
import { appendTo, converse, said } from '../../support/conversations.js';
import { packetBytes } from '../../support/packets.js';
import { scratchServer } from '../../support/server.js';
import { slow } from '../../support/tiers.js';
import { CORRECTED_CASE, sampleWorld, WAITING_CASE } from '../console/world.js';

async function readerOf(source) {
  const reader = new PacketReader(await readPacket(source));
  return async (path) => JSON.parse(await answer(reader, path));
}

/** Every path that the pages of a conversation read, but for its compactions'. */
const viewsOf = (id) => [
  ...['', '/gaps', '/facts', '/evidence', '/actions'].map((view) => `/v1/conversations/${id}${view}`),
  ...['timeline', 'branch'].map((view) => `/v1/review/conversations/${id}/${view}`),
];

async function compactionsOf(read, id) {
  const { timeline } = await read(`/v1/review/conversations/${id}/timeline`);
  return timeline.filter(({ type }) => /^compaction\.(opened|ungated)/.test(type));
}

describe("a packet's reader", () => {
  it('shows each view of a case as the server does', slow, async () => {
    const { server } = await sampleWorld();
    const inspector = await server.as('inspector');
    for (const subject of [CORRECTED_CASE, WAITING_CASE]) {
      const read = await readerOf(await packetBytes(server.workspace, { subject }));
      const search = `/v1/review/search?q=${subject.toLowerCase()}`;
      const [{ id }] = (await read(search)).conversations;
      const compactions = await compactionsOf(read, id);
      expect(compactions).not.toEqual([]);
      const paths = compactions.flatMap(({ compaction, position }) => [
        `/v1/review/compactions/${compaction}`,
        `/v1/review/conversations/${id}/branch?at=${position}`,
      ]);
      for (const path of [search, ...viewsOf(id), ...paths]) {
        const served = (await inspector.get(path)).body;
        // The server adds the revision that a change to the conversation must name.
        expect({ revision: served.revision, ...(await read(path)) }, path).toEqual(served);
      }
      const graph = `/v1/conversations/${id}/provenance?format=json`;
      const { activity, wasGeneratedBy } = await read(graph);
      expect(Object.keys(activity)).not.toEqual([]);
      expect(JSON.parse((await inspector.get(graph)).text)).toMatchObject({ activity, wasGeneratedBy });
    }
  });

  it('pages a transcript from its start, and leaves out what is only relied on', async () => {
    const { workspace } = await scratchServer();
    const parent = await converse(workspace.ledger, 'parent');
    const id = await converse(workspace.ledger, 'child', { parent });
    const texts = Array.from({ length: 230 }, (_, n) => `turn ${n}`);
    await appendTo(
      workspace.ledger,
      id,
      texts.map((text) => said(text)),
    );
    const read = await readerOf(await packetBytes(workspace, { conversations: ['child'] }));

    const shown = [];
    for (let cursor = 0; cursor !== null;) {
      const page = await read(`/packet/transcripts/${id}?cursor=${cursor}`);
      shown.push(page.entries.map(({ message }) => message.content));
      cursor = page.next;
    }
    expect(shown.map(({ length }) => length)).toEqual([100, 100, 31]);
    expect(shown.flat()).toEqual(['secret of child', ...texts]);
    expect((await read('/v1/conversations')).conversations).toMatchObject([{ id, name: 'child', parent }]);
    await expect(read(`/packet/transcripts/${parent}`)).rejects.toThrow('withholds');
    for (const path of [
      '/v1/conversations/none',
      '/v1/review/compactions/none',
      '/packet/events/9999',
      '/v1/me',
    ])
      await expect(read(path)).rejects.toThrow('does not hold');
  });

  it('puts fewer messages on a page where they are long', slow, async () => {
    const { workspace } = await scratchServer();
    const events = ['a', 'b'].map((letter) => said(`${letter} `.repeat(1_100_000)));
    const id = await converse(workspace.ledger, 'long', { events });
    const read = await readerOf(await packetBytes(workspace, { conversations: [id] }));
    const { entries, next } = await read(`/packet/transcripts/${id}`);
    expect([entries.length, next]).toEqual([2, '3']);
    const branch = await read(`/v1/review/conversations/${id}/branch`);
    expect([branch.messages.length, branch.next]).toEqual([1, '3']);
  });

  const packets = FROZEN.flatMap(({ version, path, expected }) =>
    Object.keys(expected.packets).map((name) => [`${version}/${name}`, path(name)]),
  );
  it.each(packets)('shows all of the frozen %s, or says why content is absent', slow, async (name, file) => {
    const read = await readerOf(file);
    const { conversations } = await read('/v1/conversations');
    expect(conversations).not.toEqual([]);
    for (const { id, erased } of conversations) {
      const why = erased ? 'was erased' : name.includes('redacted') && 'withholds';
      for (const path of [...viewsOf(id), `/packet/transcripts/${id}`, `/v1/conversations/${id}/provenance`])
        await read(path).catch((error) => expect(error.message, path).toContain(why || 'no refusal'));
      if (why) await expect(read(`/packet/transcripts/${id}`)).rejects.toThrow(why);
      for (const { compaction } of await compactionsOf(read, id))
        expect(await read(`/v1/review/compactions/${compaction}`)).toMatchObject({ id: compaction });
    }
    for (const { name } of describeQuestions())
      expect(await read(`/v1/questions/${name}`)).toMatchObject({ question: name });
  });
});
