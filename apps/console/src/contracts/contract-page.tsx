import type { InspectedContract } from '@palimpsest/authoring';
import type { ContractVersionView, ContractView } from '@palimpsest/gate';
import { Link, Redirect, useParams } from 'wouter';
import { useIntegrity } from '../api/integrity.js';
import { hasRole, useMe } from '../api/me.js';
import { useRead } from '../api/reads.js';
import { route } from '../api/request.js';
import { DialogButton } from '../design/dialog.js';
import { Reason, useFilters } from '../design/form.js';
import { Loaded } from '../design/loaded.js';
import { Page, Section } from '../design/page.js';
import { Badge, Empty, Notice } from '../design/status.js';
import { Table } from '../design/table.js';
import { Time } from '../design/time.js';
import { counted, label } from '../design/words.js';
import { Signature } from '../signing/signature.js';
import { SigningDialog } from '../signing/signing-dialog.js';
import { ContractTerms } from './contract-terms.js';
import { differences, contractValueText } from './differences.js';
import { ProposeContract } from './propose-contract.js';
import { UnmatchedMappings } from './unmatched-mappings.js';

const TONES = { proposed: 'attention', 'in-force': 'good', superseded: 'neutral' } as const;

export function ContractPage() {
  const { id } = useParams<{ id: string }>();
  const { version } = useFilters();
  const reading = useRead<InspectedContract>(route`/v1/contracts/${id}`);
  return (
    <Loaded from={reading}>
      {(contract) => {
        const shown = contract.versions.find((each) => String(each.version) === version);
        if (shown) return <Version contract={contract} shown={shown} />;
        // The address names the version, so a newer one never slips under a reader.
        return <Redirect href={`?version=${contract.versions.at(-1)?.version}`} replace />;
      }}
    </Loaded>
  );
}

interface VersionProps {
  contract: ContractView;
  shown: InspectedContract['versions'][number];
}

/** An approver must see all that would change, and drafts in between were never in force. */
function baselineOf({ contract, shown }: VersionProps): ContractVersionView | undefined {
  const earlier = contract.versions.filter(({ version }) => version < shown.version);
  return earlier.findLast(({ approval }) => approval) ?? earlier.at(-1);
}

function Version({ contract, shown }: VersionProps) {
  const baseline = baselineOf({ contract, shown });
  return (
    <Page
      title={shown.contract.title ?? contract.id}
      within={{ href: '/contracts', name: 'Contracts' }}
      lead={
        <span className="inline">
          Version {shown.version} of {contract.versions.length} <Status of={shown} />
        </span>
      }
      actions={<ProposeContract name="Propose a new version" of={contract} />}
    >
      <Approval contract={contract} shown={shown} />
      {shown.withdrawn.map((signature) => (
        <Signature key={signature.revision} signature={signature} />
      ))}
      <UnmatchedMappings report={shown.mappings} />
      {baseline && (
        <Section
          title={`Changes from version ${baseline.version}`}
          note={shown.reason && `Reason given: ${shown.reason}`}
        >
          <Table
            name="Changes"
            rows={differences(baseline.contract, shown.contract)}
            empty={<Empty title="Nothing differs" />}
            columns={{
              Where: ({ path }) => path.join(' › '),
              Change: ({ before, after }) =>
                before === undefined ? (
                  <Badge tone="good">Added</Badge>
                ) : after === undefined ? (
                  <Badge tone="bad">Removed</Badge>
                ) : (
                  <Badge tone="attention">Changed</Badge>
                ),
              Before: ({ before }) => before !== undefined && contractValueText(before),
              After: ({ after }) => after !== undefined && contractValueText(after),
            }}
          />
        </Section>
      )}
      <ContractTerms contract={shown.contract} />
      <Section title="Versions">
        <Table
          name="Versions"
          rows={contract.versions.toReversed()}
          isChosen={(version) => version === shown}
          columns={{
            Version: ({ version }) => (
              <Link href={`?version=${version}`} onClick={() => scrollTo(0, 0)}>
                Version {version}
              </Link>
            ),
            Status: (version) => <Status of={version} />,
            Proposed: ({ proposedAt }) => <Time at={proposedAt} />,
            Reason: ({ reason }) => reason,
            'Approved by': ({ approval, withdrawn }) =>
              approval?.name ??
              withdrawn.map(({ name, signer }) => `${name ?? signer} (withdrawn)`).join(', '),
          }}
        />
      </Section>
    </Page>
  );
}

const Status = ({ of }: { of: ContractVersionView }) => (
  <span className="inline">
    <Badge tone={TONES[of.status]}>{label(of.status)}</Badge>
    {!of.approval && of.withdrawn.length > 0 && <Badge tone="bad">Approval withdrawn</Badge>}
  </span>
);

function Approval({ contract, shown }: VersionProps) {
  const me = useMe();
  const isDevelopment = useIntegrity().data?.marks.development;
  const isOwnWork = shown.author === me.id && !isDevelopment;
  const latest = contract.versions.at(-1) ?? shown;
  const baseline = baselineOf({ contract, shown });
  const newer = shown !== latest && (
    <Notice>
      <p>
        There is a newer version: <Link href={`?version=${latest.version}`}>version {latest.version}</Link>.
      </p>
    </Notice>
  );
  if (shown.approval)
    return (
      <>
        {newer}
        <Signature signature={shown.approval} within={contract} />
      </>
    );
  if (newer || shown.status !== 'proposed') return newer;
  return (
    <Notice tone="attention" title="This version waits for a validation owner's approval">
      {isOwnWork && <p>You proposed it, so someone else must approve it.</p>}
      {!isOwnWork && hasRole(me, ['validation-owner'], contract.scope) && (
        <DialogButton name="Approve…" className="primary">
          {(close) => (
            <SigningDialog
              title="Approve a contract"
              what={{
                Contract: `${shown.contract.title ?? contract.id}, version ${shown.version}`,
                Changes:
                  baseline &&
                  `${counted(differences(baseline.contract, shown.contract).length, 'difference')} from version ${baseline.version}`,
              }}
              meaning="I approve this version for its intended use. It judges every snapshot from now on."
              role="validation-owner"
              digest={shown.digest}
              seen={contract.revision}
              to={route`/v1/contracts/${contract.stream}/approvals`}
              body={({ reason }) => ({ reason })}
              onClose={close}
            >
              <Reason />
            </SigningDialog>
          )}
        </DialogButton>
      )}
    </Notice>
  );
}
