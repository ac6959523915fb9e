// Each job loads its own code, so that a first question does not wait for the PDF writer.
import { stringify } from '@palimpsest/json/raw-json.js';
import type { ExportOptions } from '@palimpsest/provenance/export.js';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { recordListReading, recordReading } from '../access/reading.js';
import type { Caller } from '../caller.js';
import { resolveConversation } from '../conversations/resolve.js';
import type { ExportRequest } from '../packets/export-packet.js';
import type { Parameters } from '../questions/answer.js';
import type { TrailFilter } from '../review/trail.js';
import type { Queries, QueryRequest } from '../sparql/queries.js';
import type { Workspace } from '../workspace.js';

/** A job is refused before it gives this. A later failure cuts its body short. */
export interface Download<Body = AsyncIterable<string | Buffer> | string[]> {
  type: string;
  /** Given if it is to be saved, not shown. */
  filename?: string;
  body: Body;
}

const utf8 = (mediaType: string): string => `${mediaType}; charset=utf-8`;

/** The work whose cost grows with the ledger. */
export function jobsOn(workspace: Workspace) {
  let queries: Promise<Queries> | undefined;
  return {
    async packet(caller: Caller, request: ExportRequest): Promise<Download> {
      const { exportPacket } = await import('../packets/export-packet.js');
      const body = new PassThrough();
      const written = exportPacket(workspace, caller, request, body);
      await Promise.race([written, once(body, 'readable')]);
      written.catch((error: Error) => body.destroy(error));
      return { type: 'application/zip', filename: 'packet.zip', body };
    },

    async provenance(
      caller: Caller,
      id: string,
      options: Pick<ExportOptions, 'format' | 'shorthand'>,
    ): Promise<Download> {
      const { conversationProvenance } = await import('../provenance/conversation.js');
      const { FORMATS } = await import('@palimpsest/provenance/export.js');
      const target = await resolveConversation(workspace, caller, id);
      const body = await conversationProvenance(workspace, caller, target.stream, options);
      await recordReading(workspace, caller, target, 'provenance');
      return { type: utf8(FORMATS[options.format].mediaType), body };
    },

    /** With no name, it traces a lineage. */
    async question(
      caller: Caller,
      name: string | undefined,
      parameters: Parameters,
      asCsv: boolean,
    ): Promise<Download> {
      const { askLedger } = await import('../questions/ask.js');
      const question =
        name === undefined
          ? (await import('../lineage/lineage.js')).lineage
          : (await import('../questions/catalogue.js')).questionNamed(name);
      const answer = await askLedger(workspace, caller, question, parameters);
      if (!asCsv) return { type: utf8('application/json'), body: [stringify(answer)] };
      const { answerCsv } = await import('../questions/answer-csv.js');
      return { type: utf8('text/csv'), filename: `${answer.question}.csv`, body: [answerCsv(answer)] };
    },

    async sparql(caller: Caller, request: QueryRequest): Promise<Download> {
      queries ??= import('../sparql/queries.js').then(({ Queries }) => {
        const made = new Queries(workspace);
        process.once('exit', () => made.close());
        return made;
      });
      const { mediaType, text } = await (await queries).run(caller, request);
      return { type: utf8(mediaType), body: [text] };
    },

    async trail(caller: Caller, filter: TrailFilter): Promise<Download> {
      const { Trail } = await import('../review/trail.js');
      const { trailCsv } = await import('../review/trail-csv.js');
      const body = trailCsv(await Trail.of(workspace, caller, filter), (entries) =>
        recordListReading(workspace, caller, entries, 'trail-csv'),
      );
      return { type: utf8('text/csv'), filename: 'audit-trail.csv', body };
    },
  };
}

export type Jobs = ReturnType<typeof jobsOn>;
