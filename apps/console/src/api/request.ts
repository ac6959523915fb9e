import type { PasskeyChallenge } from '@palimpsest/identity';
import type { RawJson } from '@palimpsest/json';
import type { Change } from '@palimpsest/runtime';

/** A reply as JSON.parse gives it. Content that must keep its digits is read with `useRawJson` instead. */
export type Wire<T> =
  T extends RawJson<infer View> ? View : T extends object ? { [Key in keyof T]: Wire<T[Key]> } : T;

interface RefusalDetails {
  /** What has happened to the record since the person read it, if that is why they were refused. */
  changes?: Change[];
  /** What their passkey must sign first, if that is why. */
  challenge?: PasskeyChallenge;
}

/** The server's refusal, or the lack of any answer (status 0). */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly details: RefusalDetails = {},
  ) {
    super(detail);
  }
}

export const isSignedOut = (error: unknown): boolean => error instanceof ApiError && error.status === 401;

/** Marks a request that no person set off, so that it does not keep an idle session alive. */
export const IN_BACKGROUND = { 'x-background': '1' };

type Query = Record<string, string | number | boolean | null | undefined>;

/** Adds a query string to a path, leaving out empty values. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${path}${path.includes('?') ? '&' : '?'}${search}` : path;
}

/** A template tag for paths, which encodes each value so that it stays a single segment. */
export const route = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

type Send = (path: string, init: RequestInit) => Promise<Response>;

let send: Send = (path, init) => fetch(path, init);

/** Sends every request elsewhere than to the server. The offline verifier answers them from a packet. */
export function answerRequestsWith(other: Send): void {
  send = other;
}

export async function request(path: string, init: RequestInit & { headers?: Record<string, string> } = {}) {
  const headers = { 'x-palimpsest-csrf': '1', ...init.headers };
  const response = await send(path, { ...init, headers }).catch(() => {
    throw new ApiError(
      0,
      'unreachable',
      'The server cannot be reached. Check your connection, and try again.',
    );
  });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => ({}))) as RefusalDetails & {
    code?: string;
    detail?: string;
  };
  const detail = problem.detail ?? `The server answered with the status ${response.status}. Try again.`;
  throw new ApiError(response.status, problem.code ?? 'failed', detail, problem);
}

export const posting = (body: object) => ({
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

export async function post<Reply>(path: string, body: object = {}): Promise<Wire<Reply>> {
  return (await request(path, posting(body))).json() as Promise<Wire<Reply>>;
}

/** Hands a whole reply to the browser as a file, so that one which was cut short is an error. */
export async function save(response: Response, fileName: string): Promise<void> {
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
