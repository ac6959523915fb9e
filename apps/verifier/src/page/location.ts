// A file has one path, so the page keeps its own path and query after the `#`. wouter's hook for that keeps the query
// before it, where one page's filters would stay on for the next.
import { useSyncExternalStore } from 'react';
import type { RouterProps } from 'wouter';

/** Only the path and the query of this address are used. */
const BASE = 'file:///';

const here = () => new URL(`.${location.hash.slice(1).replace(/^\/?/, '/')}`, BASE);

function hrefs(to: string): string {
  const { pathname, search } = new URL(to, here());
  return `#${pathname}${search}`;
}

function subscribe(onChange: () => void) {
  addEventListener('hashchange', onChange);
  return () => removeEventListener('hashchange', onChange);
}

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', hrefs(to));
  dispatchEvent(new HashChangeEvent('hashchange'));
}

const usePath = (): [string, typeof navigate] => [
  useSyncExternalStore(subscribe, () => here().pathname),
  navigate,
];
const useQuery = () => useSyncExternalStore(subscribe, () => here().search);

export const ROUTING: Omit<RouterProps, 'children'> = { hook: usePath, searchHook: useQuery, hrefs };
