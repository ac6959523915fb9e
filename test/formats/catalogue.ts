import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const DOMAIN = fileURLToPath(new URL('../../libs/domain/src', import.meta.url));

/** Every event type. The catalogue is made of types alone, so this reads its source. */
export const EVENT_TYPES = readdirSync(DOMAIN, { recursive: true })
  .filter((file) => file.endsWith('events.ts'))
  .flatMap((file) => readFileSync(join(DOMAIN, file), 'utf8').match(/(?<=^ {2}')[\w-]+\.[\w.-]+(?=':)/gm))
  .sort();

export const typesIn = (envelopes) => [...new Set(envelopes.map(({ type }) => type))].sort();
