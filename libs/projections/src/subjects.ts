import { parseBody, type Projection, searchKey, type Table, toColumn } from './projection.js';

export interface SubjectRow {
  id: string;
  scope: string;
  name: string | null;
  search: string | null;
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
  columns: { scope: 'TEXT', name: 'TEXT', search: 'TEXT' },
  indexes: ['search'],
};

const subjectStreamsTable: Table<SubjectStreamRow> = {
  name: 'subject_streams',
  columns: { subject: 'TEXT', stream: 'TEXT', position: 'BIGINT' },
  indexes: ['subject', 'stream'],
};

export const subjects: Projection = {
  version: 1,
  tables: [subjectsTable, subjectStreamsTable],
  bodies: ['subject.registered'],
  async apply({ type, stream, scope, position, subjects }, body, rows) {
    if (type === 'subject.registered') {
      const { name } = parseBody<{ name: string }>(body);
      rows.put(subjectsTable, {
        id: stream,
        scope,
        name: toColumn(name),
        search: name === undefined ? null : searchKey(name),
      });
    }
    for (const subject of subjects ?? []) {
      const id = `${subject}/${stream}`;
      if (!(await rows.get(subjectStreamsTable, id)))
        rows.put(subjectStreamsTable, { id, subject, stream, position });
    }
  },
};
