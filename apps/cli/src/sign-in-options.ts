import { Option } from 'commander';

export const USUAL_PORT = 4100;
export const USUAL_URL = `http://localhost:${USUAL_PORT}`;

/** Returns where to open the console of a server that listens at `url`. Passkeys work at no IP address. */
export const consoleUrl = (url: string, publicUrl?: string): string =>
  publicUrl ?? url.replace(/\/\/(127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):/, '//localhost:');

export const publicUrlOption = (): Option =>
  new Option('--public-url <url>', 'where browsers reach the server').env('PALIMPSEST_PUBLIC_URL');

/**
 * The secret goes in the fragment, which browsers send to no server, so it is in no access log or Referer.
 */
export const invitationLink = (url: string, secret: string): string =>
  `${url.replace(/\/$/, '')}/invitation#${secret}`;
