import type { ReactNode } from 'react';
import { useInPacket } from '../api/in-packet.js';
import { ApiError } from '../api/request.js';
import { Notice } from './status.js';
import { Time } from './time.js';

const TITLES: Record<number, string> = {
  400: 'That cannot be used',
  403: 'Your roles do not allow this',
  404: 'Not found, or outside your scopes',
};

const isErased = (error: Error | null): boolean =>
  error instanceof ApiError && error.code === 'content-erased';

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  // A packet never changes, so there is nothing to try again, and it has no roles or scopes to blame.
  if (useInPacket()) return <Notice tone="attention">{error.message}</Notice>;
  if (isErased(error))
    return (
      <Notice title="This content was erased">Its tombstone is among the erasures, under Retention.</Notice>
    );
  const title = error instanceof ApiError ? TITLES[error.status] : undefined;
  return (
    <Notice tone="bad" title={title ?? 'This could not be loaded'}>
      <p>{error.message}</p>
      {retry && !title && (
        <button type="button" onClick={() => void retry()}>
          Try again
        </button>
      )}
    </Notice>
  );
}

export const Loading = () => (
  <p className="loading" role="status">
    Loading…
  </p>
);

interface Reading<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
  isStale: boolean;
  isFetching: boolean;
  dataUpdatedAt: number;
}

/** Says that what follows was read before later events, and offers the present state. */
function Outdated({ at, onShow }: { at: number; onShow: () => unknown }) {
  return (
    <Notice tone="attention">
      <p>
        This is as it stood on <Time at={new Date(at).toISOString()} />. Events have been recorded since.{' '}
        <button type="button" className="link" onClick={() => void onShow()}>
          Show it as it is now
        </button>
      </p>
    </Notice>
  );
}

/**
 * Renders data once it has loaded. Earlier data stays after a failure, so that a lost connection loses no
 * typing.
 */
export function Loaded<Data>(props: { from: Reading<Data>; children: (data: Data) => ReactNode }) {
  const { data, error, refetch, isStale, isFetching, dataUpdatedAt } = props.from;
  const isBarred = isErased(error) || (error instanceof ApiError && [403, 404].includes(error.status));
  return (
    <>
      {error && <Failure error={error} retry={refetch} />}
      {data !== undefined && isStale && !isFetching && !error && (
        <Outdated at={dataUpdatedAt} onShow={refetch} />
      )}
      {data !== undefined && !isBarred ? props.children(data) : !error && <Loading />}
    </>
  );
}

interface Paged {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
}

export function More({ of, children = 'Show more' }: { of: Paged; children?: ReactNode }) {
  if (!of.hasNextPage) return null;
  return (
    <button type="button" className="more" onClick={() => of.isFetchingNextPage || void of.fetchNextPage()}>
      {of.isFetchingNextPage ? 'Loading…' : children}
    </button>
  );
}
