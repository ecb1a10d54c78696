import type { ReactNode } from 'react';
import { type Provider, PROVIDER_DEFAULTS, type ProviderChanges } from '../../domain/sign-on/sign-on';
import { api } from '../data/api';
import { FieldRow, MoreFields, NumberField, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { changedFields, orNull } from '../forms/values';
import { DialogButton } from '../ui/dialog';

type Values = Record<keyof ProviderChanges, string>;

export function ProviderButton({ provider }: { provider: Provider | null }): ReactNode {
  const save = (values: Values, initial: Values): Promise<unknown> =>
    api.call('PATCH /sign-on', changedFields(bodyOf(values), bodyOf(initial)));
  return (
    <DialogButton
      wide
      needs="viewer"
      title="Single sign-on"
      description="Runtree asks the provider before it saves anything."
      button={provider ? { children: 'Change' } : { tone: 'primary', children: 'Set up single sign-on' }}
    >
      {(close) => (
        <DialogForm
          initial={valuesOf(provider)}
          submit={(...both) => save(...both).then(close)}
          action="Check and save"
        >
          <TextField
            name="issuer"
            label="Issuer"
            type="url"
            placeholder="https://acme.okta.com"
            required
            autoFocus
          />
          <FieldRow>
            <TextField name="clientId" label="Client ID" required />
            <TextField
              name="clientSecret"
              label="Client secret"
              type="password"
              autoComplete="new-password"
              required={!provider}
              hint={provider && 'Leave it empty to keep the stored one.'}
            />
          </FieldRow>
          <FieldRow>
            <TextField name="name" label="Name" placeholder="Okta" hint="What the sign-in page calls it." />
            <TextField
              name="groupsClaim"
              label="Groups claim"
              required
              hint="A claim, or a path such as realm_access.roles."
            />
          </FieldRow>
          <MoreFields title="Scopes and lifetimes">
            <TextField
              name="scopes"
              label="Scopes"
              hint="By default email, profile, and groups where the provider offers it."
            />
            <FieldRow>
              <NumberField name="sessionHours" label="Hours that a session lasts" required />
              <NumberField
                name="tokenDays"
                label="Days that tokens work"
                required
                hint="After their owner's last sign-on."
              />
            </FieldRow>
          </MoreFields>
        </DialogForm>
      )}
    </DialogButton>
  );
}

function valuesOf(provider: Provider | null): Values {
  const { scopes, sessionHours, tokenDays, ...texts } = provider ?? {
    ...PROVIDER_DEFAULTS,
    name: '',
    issuer: '',
    clientId: '',
  };
  return {
    ...texts,
    clientSecret: '',
    scopes: scopes ?? '',
    sessionHours: String(sessionHours),
    tokenDays: String(tokenDays),
  };
}

function bodyOf({ name, clientSecret, scopes, sessionHours, tokenDays, ...texts }: Values): ProviderChanges {
  return {
    ...texts,
    name: orNull(name) ?? undefined,
    clientSecret: orNull(clientSecret) ?? undefined,
    scopes: orNull(scopes),
    sessionHours: Number(sessionHours),
    tokenDays: Number(tokenDays),
  };
}
