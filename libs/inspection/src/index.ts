export { askLedger, askPacket } from './ask.js';
export { describeQuestions, listQuestions, questionNamed } from './catalogue.js';
export { valueFinder, SearchableText } from './lineage/finder.js';
export { lineageQuestion } from './lineage/lineage.js';
export { answerCsv } from './questions/answer-csv.js';
export type {
  Answer,
  AnswerBasis,
  AnswerCell,
  AnswerColumn,
  SupportingEvent,
  ParameterName,
  QuestionParameters,
  ParameterView,
  QuestionView,
  AnswerRow,
} from './questions/answer.js';
export { LINEAGE_DIRECTIONS, QUESTION_PARAMETERS } from './questions/parameters.js';
export type { Question } from './questions/question.js';
export { PacketReader } from './reader/packet-reader.js';
export type { ContractInPacket, EventInPacket, TranscriptPage } from './reader/views.js';
export type { SparqlResults } from './sparql/evaluate.js';
export {
  GRAPH_FORMATS,
  SPARQL_LIMITS,
  oneGraphProblem,
  type QueryResult,
  readOnlyProblem,
  TABLE_FORMATS,
} from './sparql/protocol.js';
export { MAX_QUERY_CHARACTERS, SparqlService, queryPacket, type QueryRequest } from './sparql/queries.js';
