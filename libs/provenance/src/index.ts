export { checkProvenance, type CheckReport } from './check/check.js';
export type { Finding } from './check/finding.js';
export { PROV_FORMATS, type ProvFormat } from './check/read/formats.js';
export { type CompareOptions, compareProvenance } from './compare.js';
export { type EventSource, type ExportOptions, MAPPING_VERSION, writeProvenance } from './export.js';
export { type Format, FORMATS } from './formats/names.js';
export { GraphWriter } from './graph-writer.js';
export type { GraphOptions } from './mapping/map-events.js';
export { NAMESPACES, RDF } from './vocabulary.js';
