import type { Role } from '@palimpsest/domain/access/roles.js';
import { READERS } from '../caller.js';

/** Those who may see periods, holds and erasures. */
export const OVERSEERS: readonly Role[] = READERS.filter((role) => role !== 'app' && role !== 'validator');
