// The part of `node:util` that the rules and the zip's reader use.

export { dequal as isDeepStrictEqual } from 'dequal';

export function inherits(child: { prototype: object }, parent: { prototype: object }): void {
  Object.setPrototypeOf(child.prototype, parent.prototype);
}
