import type { PacketVerification } from '@palimpsest/packet';
import { useEffect, useMemo, useRef } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { type Me, MeContext } from '../../../console/src/api/me.js';
import { Brand } from '../../../console/src/design/brand.js';
import { Badge } from '../../../console/src/design/status.js';
import { Time } from '../../../console/src/design/time.js';
import GlossaryPage from '../../../console/src/glossary/glossary-page.js';
import { ErrorBoundary } from '../../../console/src/shell/error-boundary.js';
import { AboutPage } from './about-page.js';
import { CheckPage, verdictOf } from './check-page.js';
import { READING, READING_MENU } from './reading.js';
import { useCheck } from './use-check.js';

/** The console's pages offer what a role allows, and an inspector's allows reading alone. */
const inspectorOf = (scope = '') => ({ id: '', carries: [{ role: 'inspector', scope }] }) as unknown as Me;

/** Without this, a browser would open or download a packet that is dropped beside the zone. */
const ignoreDrop = (event: { preventDefault(): void }) => event.preventDefault();

export function App() {
  const checking = useCheck();
  const { check, isOutdated } = checking;
  const passed = !isOutdated && check?.result?.ok ? check.result : undefined;
  const me = useMemo(() => inspectorOf(passed?.packet?.scope), [passed]);
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const page = path.split('/', 3).join('/');
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);

  const menu = { '/': 'Verify', ...(passed && READING_MENU), '/glossary': 'Glossary', '/about': 'About' };
  return (
    <div className="frame verifier" onDragOver={ignoreDrop} onDrop={ignoreDrop}>
      <header>
        <Brand />
        <nav className="tabs" aria-label="Pages">
          {Object.entries(menu).map(([href, name]) => (
            <Link
              key={href}
              href={href}
              aria-current={path.split('/', 2).join('/') === href ? 'page' : undefined}
            >
              {name}
            </Link>
          ))}
        </nav>
      </header>
      {check && passed && path !== '/' && <Standing name={check.file.name} {...passed} />}
      <main ref={main} tabIndex={-1}>
        <ErrorBoundary key={page}>
          <MeContext value={me}>
            <Switch>
              <Route path="/">
                <CheckPage {...checking} />
              </Route>
              <Route path="/glossary" component={GlossaryPage} />
              <Route path="/about" component={AboutPage} />
              {passed &&
                Object.entries(READING).map(([pattern, component]) => (
                  <Route key={pattern} path={pattern} component={component} />
                ))}
              <Redirect href="/" replace />
            </Switch>
          </MeContext>
        </ErrorBoundary>
      </main>
    </div>
  );
}

/** Stands above all that is read, on screen and on paper, so that nothing seems more certain than it is. */
function Standing({ name, ...result }: PacketVerification & { name: string }) {
  const { tone, word, meaning } = verdictOf(result);
  const { ledger, packet, gaps = [], notices = [] } = result;
  return (
    <aside className="banner" aria-label="State of the packet">
      <Badge tone={tone}>{word}</Badge>
      <span>
        <bdi>{name}</bdi> {meaning} It stands as exported on <Time at={packet?.exportedAt} />.
      </span>
      <span className="marks inline">
        {gaps.length + notices.length > 0 && <Link href="/">See its gaps and notices</Link>}
        {packet?.redacted && <Badge tone="attention">Redacted</Badge>}
        {ledger?.sample && <Badge tone="attention">Sample data</Badge>}
        {ledger?.development && <Badge tone="bad">Development ledger: self-approval allowed</Badge>}
      </span>
    </aside>
  );
}
