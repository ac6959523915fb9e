export { readCases } from './cases.js';
export {
  type CaseEntry,
  type Cases,
  type CasesQuery,
  type Change,
  type Choice,
  type Days,
  type Dimension,
  DIMENSIONS,
  type Figures,
  type Filter,
  type FirstAttempts,
  firstAttempts,
  type Group,
  type Loss,
  type Overview,
  type OverviewQuery,
  type Setup,
  type Step,
  STEPS,
  type Topic,
} from './model.js';
export {
  type Hue,
  HUES,
  type Layout,
  layOut,
  periodLabels,
  type Plot,
  type PlotSeries,
  plotsOf,
} from './plots.js';
export { readOverview } from './read-overview.js';
export { readRunningTotals, type RunningTotals } from './running-totals.js';
export { MEASURES } from './tally.js';
export {
  changeText,
  daysText,
  dayText,
  FIGURE_WORDS,
  GROUP_COLUMNS,
  itemText,
  netSaving,
  passesText,
  resultsText,
  shiftText,
  totalCost,
  unitOf,
  valueIn,
} from './words.js';
export {
  type PeriodicReview,
  type PeriodicReviewSummary,
  REVIEW_MEANING,
  type ReviewDraft,
  type ReviewedFigures,
} from './review/model.js';
export {
  draftReview,
  listReviews,
  type PeriodicReviewInput,
  readReview,
  signReview,
} from './review/periodic-review.js';
export { exportReview } from './review/report.js';
