import { useState } from 'react';
import { renderSVG } from 'uqr';
import type { EnrolmentDto } from '../../../server/src/signin/signin.dto.js';
import { useMe } from '../api/me.js';
import { post } from '../api/request.js';
import { FormButton, FormDialog } from '../design/dialog.js';
import { Section } from '../design/page.js';
import { svgAddress } from '../design/svg.js';
import { Copyable } from '../design/text.js';
import { CodeField, Credentials } from '../signing/credentials.js';

export function Authenticator() {
  const me = useMe();
  const [begun, setBegun] = useState<EnrolmentDto>();
  const isEnrolled = me.signsWith === 'password+totp';
  const name = isEnrolled ? 'Replace your authenticator' : 'Add an authenticator';
  return (
    <Section title="Second factor">
      <div className="card stack">
        <p>
          {isEnrolled
            ? 'Wherever you give your password, you also give a code from your authenticator.'
            : 'With an authenticator app on your phone, your password alone no longer lets anyone act as you.'}
        </p>
        <div>
          <FormButton
            name={name}
            title={name}
            className={me.mustEnrol && 'primary'}
            submit="Continue"
            onSubmit={(values) => post<EnrolmentDto>('/v1/me/totp', values).then(setBegun)}
          >
            <Credentials />
          </FormButton>
        </div>
      </div>
      {begun && (
        <FormDialog
          title="Scan this with your authenticator"
          submit="Finish"
          onSubmit={({ code }) => post('/v1/me/totp/confirm', { enrolment: begun.enrolment, code })}
          onClose={() => setBegun(undefined)}
        >
          <img
            src={svgAddress(renderSVG(begun.uri, { border: 4 }))}
            alt="QR code of the key below"
            width={220}
          />
          <Copyable text={begun.secret} />
          <CodeField />
        </FormDialog>
      )}
    </Section>
  );
}
