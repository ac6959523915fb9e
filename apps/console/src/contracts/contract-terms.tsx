import type { Contract, Field, Policy } from '@palimpsest/checks';
import { RawJson } from '@palimpsest/json';
import { Details, Section } from '../design/page.js';
import { Badge } from '../design/status.js';
import { Lines, Table } from '../design/table.js';
import { Json } from '../design/text.js';
import { capitalised, counted, label, valueText, words } from '../design/words.js';

const COMPARISONS: Record<Field['compare'], string> = {
  exact: 'Exactly; no one can waive it',
  typed: 'By value, in any spelling or unit',
  meaning: 'By meaning, in the cross-check',
  adjudicated: 'By a person, if the wording differs',
};

const UNITS = Object.entries({ day: 86_400, hour: 3600, minute: 60 });

function duration(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds % size === 0) ?? ['second', 1];
  return counted(seconds / size, unit);
}

const signers = ({ signatures, samplePercent }: Policy): string =>
  signatures.length > 0
    ? capitalised(signatures.map(words).join(' and '))
    : `None: a pass is accepted unattended, and ${samplePercent}% are reviewed later`;

export function ContractTerms({ contract }: { contract: Contract }) {
  const { policy, fields, tools, probes } = contract;
  return (
    <>
      <Section title="Use and policy">
        <div className="card">
          <Details
            of={{
              Workflow: contract.workflow,
              'Intended use': contract.intendedUse,
              Risk: label(contract.risk),
              Mode:
                policy.mode === 'shadow' ? 'Shadow: verdicts are computed, and block nothing' : 'Enforced',
              Signatures: signers(policy),
              Passkeys: policy.requirePasskeys && "Every signature must be the signer's own",
              Attempts: `At most ${policy.maxAttempts}`,
              Deadlines: `${duration(policy.expiresAfterSeconds)} to finish, ${duration(policy.reviewExpiresAfterSeconds)} for a review`,
              Configuration: policy.requireQualifiedConfiguration && 'Must have a release decision',
            }}
          />
        </div>
      </Section>
      <Section title="Facts that must survive">
        <Table
          name="Fields"
          rows={Object.values(fields)}
          columns={{
            Fact: (field) => <Lines below={field.meaning}>{capitalised(field.label)}</Lines>,
            Type: ({ type, unit }) => label(type) + (unit ? ` (${unit})` : ''),
            Compared: ({ compare }) => COMPARISONS[compare],
            Authority: ({ authority }) => authority,
          }}
        />
      </Section>
      {Object.keys(tools).length > 0 && (
        <Section title="Tools">
          <Table
            name="Tools"
            rows={Object.entries(tools)}
            columns={{
              Tool: ([name, { description }]) => (
                <Lines below={description}>
                  <code>{name}</code>
                </Lines>
              ),
              Control: ([, { highStakes, consequential }]) =>
                highStakes ? (
                  <Badge tone="attention">A person must authorize</Badge>
                ) : consequential ? (
                  'Tracked as an action'
                ) : (
                  'Not tracked'
                ),
              'Gives the facts': ([, { facts }]) =>
                Object.keys(facts)
                  .map((name) => fields[name]?.label ?? name)
                  .join(', '),
            }}
          />
        </Section>
      )}
      {probes.length > 0 && (
        <Section title="Decisions that are probed">
          <Table
            name="Probes"
            rows={probes}
            columns={{
              Question: ({ question }) => question,
              'Expected answer': ({ expected }) => valueText(expected),
              'Asked when': ({ when = {} }) =>
                Object.entries(when)
                  .map(([name, value]) => `${fields[name]?.label ?? name} is ${valueText(value)}`)
                  .join(' and ') || 'Always',
            }}
          />
        </Section>
      )}
      <details>
        <summary>The whole version, as it is signed</summary>
        <Json of={RawJson.of(contract)} />
      </details>
    </>
  );
}
