// `node:module`, through which the checks load the library of units.
// @ts-expect-error -- The package has no types.
import ucum from '@lhncbc/ucum-lhc';

export const createRequire =
  () =>
  (id: string): unknown => {
    if (id === '#ucum') return ucum;
    throw new Error(`${id} is not in the verifier.`);
  };
