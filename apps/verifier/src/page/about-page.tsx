import { Page, Section } from '../../../console/src/design/page.js';
import { LongText } from '../../../console/src/design/text.js';

export function AboutPage() {
  const generator = document.querySelector<HTMLMetaElement>('meta[name=generator]')!.content;
  const licences = JSON.parse(document.getElementById('licences')!.textContent) as string;
  return (
    <Page
      title="About this verifier"
      lead={`${generator}. It runs the code of “palimpsest verify” in your browser.`}
    >
      <Section title="Check this file before you rely on it">
        <div className="card stack">
          <p>
            A false verifier could call any packet verified, so a file cannot vouch for itself. Take its
            SHA-256 with your computer's own command:
          </p>
          <p>
            On Windows: <code>certutil -hashfile verify.html SHA256</code>
          </p>
          <p>
            On macOS or Linux: <code>shasum -a 256 verify.html</code>
          </p>
          <p>
            Look for the result in <code>verifier-digests.txt</code> in Palimpsest's source repository. Get
            that list yourself, and not from whoever gave you the packet.
          </p>
        </div>
      </Section>
      <Section title="What it keeps and sends">
        <p>
          It sends nothing: its content security policy forbids it any use of the network. It forgets the
          packet when you close or reload it. Your browser's history may keep the titles and addresses of the
          pages that you read, which can hold case numbers.
        </p>
      </Section>
      <Section title="Licences">
        <div className="card">
          <LongText text={licences} />
        </div>
      </Section>
    </Page>
  );
}
