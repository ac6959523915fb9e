import type { ContractInPacket } from '@palimpsest/inspection';
import { Link, useParams } from 'wouter';
import { useRead } from '../../../console/src/api/reads.js';
import { ContractTerms } from '../../../console/src/contracts/contract-terms.js';
import { useFilters } from '../../../console/src/design/form.js';
import { Loaded } from '../../../console/src/design/loaded.js';
import { Page } from '../../../console/src/design/page.js';
import { Notice } from '../../../console/src/design/status.js';
import { Signature } from '../../../console/src/signing/signature.js';

export function ContractPage() {
  const { id } = useParams<{ id: string }>();
  const { version: wanted } = useFilters();
  return (
    <Loaded from={useRead<{ contracts: ContractInPacket[] }>('/v1/contracts')}>
      {({ contracts }) => {
        const versions = contracts.find(({ stream }) => stream === id)?.versions ?? [];
        const shown = wanted ? versions.find(({ version }) => String(version) === wanted) : versions.at(-1);
        if (!shown)
          return (
            <Page title="Contract">
              <Notice tone="attention">The packet does not hold the text of this contract.</Notice>
            </Page>
          );
        return (
          <Page title={shown.contract.title ?? shown.contract.id} lead={`Version ${shown.version}`}>
            {versions.length > 1 && (
              <nav className="tabs" aria-label="Versions">
                {versions.map(({ version }) => (
                  <Link
                    key={version}
                    href={`?version=${version}`}
                    aria-current={version === shown.version ? 'page' : undefined}
                  >
                    Version {version}
                  </Link>
                ))}
              </nav>
            )}
            {shown.approvals.length === 0 && <Notice tone="attention">This version has no approval.</Notice>}
            {shown.approvals.map((signature) => (
              <Signature
                key={signature.position}
                signature={{ signedAt: signature.recordedAt, ...signature }}
              />
            ))}
            <ContractTerms contract={shown.contract} />
          </Page>
        );
      }}
    </Loaded>
  );
}
