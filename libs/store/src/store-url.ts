// A store's URL may hold passwords, so no message repeats it, nor what a parser says of it.
import { Problem } from '@palimpsest/problem';

const DEFAULT_NAME = 'palimpsest';

export interface PostgresAddress {
  kind: 'postgres';
  /** The name to use in messages. It has no credentials. */
  name: string;
  url: string;
  schema: string;
}

export interface KurrentAddress {
  kind: 'kurrentdb';
  name: string;
  url: string;
  stream: string;
  /** The database that holds all but the envelopes; by default SQLite in the data folder. */
  sql?: PostgresAddress;
}

/** The client prints the whole URL when it meets an option that it does not know. */
const KURRENT_OPTIONS = new Set(
  `maxdiscoverattempts connectionname discoveryinterval gossiptimeout nodepreference tls tlsverifycert tlscafile
   keepaliveinterval keepalivetimeout defaultdeadline usercertfile userkeyfile`.split(/\s+/),
);

export const badStoreUrl = (reason: string): Problem =>
  new Problem('invalid', 'bad-store-url', `The store's URL ${reason}`);

export const malformedUrl = (): Problem =>
  badStoreUrl(
    'is malformed. In a user name or password, write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25.',
  );

function checkName(option: string, name = DEFAULT_NAME): string {
  if (/^[a-z][a-z0-9_]{0,49}$/.test(name)) return name;
  throw badStoreUrl(
    `has a bad ${option}. Use up to 50 small letters, digits and underscores, starting with a letter.`,
  );
}

function parsePostgres(text: string, suffix = ''): PostgresAddress {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // A bare / or # in a password ends the host early, and would put the rest of it into the name.
  if (!url || url.hash || url.pathname.includes('@') || /^[^=]*@/.test(url.search)) throw malformedUrl();
  const schema = checkName('schema', url.searchParams.get('schema') ?? undefined) + suffix;
  url.searchParams.delete('schema');
  // The driver checks the certificate under these too, but prints a warning that a later release of it will not.
  const isStrict = /^(prefer|require|verify-ca)$/.test(url.searchParams.get('sslmode') ?? '');
  if (isStrict && url.searchParams.get('uselibpqcompat') !== 'true')
    url.searchParams.set('sslmode', 'verify-full');
  return {
    kind: 'postgres',
    name: `postgres://${url.host}${url.pathname}?schema=${schema}`,
    url: url.href,
    schema,
  };
}

function parseKurrent(text: string): KurrentAddress {
  const [, own = text, sql] = /^(.*?)[?&]sql=(.*)$/s.exec(text) ?? [];
  const parts = /^\w+(\+discover)?:\/\/([^@/?#]*@)?([\w.:,[\]-]+)\/?(?:\?(.*))?$/i.exec(own);
  if (!parts) throw malformedUrl();
  const [, discover = '', credentials = '', hosts, query = ''] = parts;
  const options = query.split('&').filter(Boolean);
  const named = options.find((option) => option.startsWith('stream='));
  const passed = options.filter((option) => option !== named);
  if (!passed.every((option) => KURRENT_OPTIONS.has(option.split('=', 1)[0]!.toLowerCase()))) {
    throw badStoreUrl(
      `has an unknown option. These are known: stream, sql, ${[...KURRENT_OPTIONS].join(', ')}.`,
    );
  }
  if (sql !== undefined && !isPostgres(sql)) throw badStoreUrl('must have a postgres:// URL after sql=.');
  const stream = checkName('stream', named?.slice('stream='.length));
  return {
    kind: 'kurrentdb',
    name: `kurrentdb://${hosts}?stream=${stream}`,
    url: `kurrentdb${discover}://${credentials}${hosts}${passed.length > 0 ? '?' : ''}${passed.join('&')}`,
    stream,
    // The tables get a schema of their own, so that they are never taken for a whole ledger.
    sql: sql === undefined ? undefined : parsePostgres(sql, '_kurrentdb'),
  };
}

const isPostgres = (text: string): boolean => /^postgres(ql)?:\/\//i.test(text);

export function parseStoreUrl(url: string): PostgresAddress | KurrentAddress {
  const text = url.trim();
  if (isPostgres(text)) return parsePostgres(text);
  if (/^(kurrentdb|kurrent|kdb|esdb)(\+discover)?:\/\//i.test(text)) return parseKurrent(text);
  throw new Problem(
    'invalid',
    'unknown-store',
    "A store's URL starts with postgres:// or kurrentdb://. Leave --store out to use SQLite in the data folder.",
  );
}
