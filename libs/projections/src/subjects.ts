import { nameId } from './names.js';
import type { Projection, Table } from './projection.js';

export interface SubjectRow {
  id: string;
  scope: string;
  /** The id in `names` of the name that it was last given. */
  name_id: string;
}

/** A stream that concerns a subject, and the position at which it first did. */
export interface SubjectStreamRow {
  id: string;
  subject: string;
  stream: string;
  position: number;
}

const subjectsTable: Table<SubjectRow> = {
  name: 'subjects',
  columns: { scope: 'TEXT', name_id: 'TEXT' },
  indexes: [],
};

const subjectStreamsTable: Table<SubjectStreamRow> = {
  name: 'subject_streams',
  columns: { subject: 'TEXT', stream: 'TEXT', position: 'BIGINT' },
  indexes: ['subject', 'stream'],
  ownerOf: ({ stream }) => stream,
};

export const subjects: Projection = {
  version: 2,
  tables: [subjectsTable, subjectStreamsTable],
  bodies: [],
  async apply(event, _body, rows) {
    const { type, stream, scope, position, subjects } = event;
    if (type === 'subject.registered') rows.put(subjectsTable, { id: stream, scope, name_id: nameId(event) });
    // One reader's stream spans every case that they read, and is no record of any.
    if (type === 'content.read') return;
    for (const subject of subjects ?? []) {
      const id = `${subject}/${stream}`;
      if (!(await rows.get(subjectStreamsTable, id)))
        rows.put(subjectStreamsTable, { id, subject, stream, position });
    }
  },
};
