import type { ReactNode } from 'react';
import { commandFor } from '../../domain/channel/commands';
import { type ChannelKind, CREDENTIALS } from '../../domain/channel/kinds';
import { TOKEN_SOURCES } from '../../domain/channel/slack-app';
import { FieldRow, MoreFields, NumberField, SelectField, TextField } from '../forms/fields';
import { SlackAppSetup } from './slack-app-setup';

interface Props {
  kind: ChannelKind;
  isNew: boolean;
}

const STORED = 'Stored. Leave empty to keep it';

export function ConnectionFields({ kind, isNew }: Props): ReactNode {
  const credential = (field: string, hint?: string): ReactNode => (
    <TextField
      name={`credentials.${field}`}
      label={CREDENTIALS[kind][field] ?? field}
      type="password"
      autoComplete="new-password"
      placeholder={isNew ? undefined : STORED}
      hint={hint}
    />
  );
  const chat = (
    <TextField
      name="settings.chatId"
      label="Chat id"
      hint={`Where notifications go. Send ${commandFor(kind, 'help')} to the bot in that chat, and it tells you.`}
    />
  );
  const apiUrl = <TextField name="settings.apiUrl" label="API URL" placeholder="The service's own" />;

  switch (kind) {
    case 'telegram':
      return (
        <>
          {credential('botToken', 'From @BotFather, with /newbot.')}
          {chat}
          <MoreFields title="Connection">
            <SelectField
              name="settings.receive"
              label="Commands arrive by"
              options={[
                { value: 'polling', label: 'Polling, which needs no public address' },
                { value: 'webhook', label: 'Webhook, at the public HTTPS address' },
              ]}
            />
            {apiUrl}
          </MoreFields>
        </>
      );
    case 'discord':
      return (
        <>
          <FieldRow>
            <TextField name="settings.applicationId" label="Application id" />
            <TextField name="settings.publicKey" label="Public key" />
          </FieldRow>
          {credential('botToken', "All three are in Discord's developer portal.")}
          {chat}
          <MoreFields title="Connection">{apiUrl}</MoreFields>
        </>
      );
    case 'slack_app':
      return (
        <>
          {isNew && <SlackAppSetup />}
          {credential('botToken', TOKEN_SOURCES.botToken)}
          {credential('appToken', TOKEN_SOURCES.appToken)}
          {chat}
          <MoreFields title="Connection">{apiUrl}</MoreFields>
        </>
      );
    case 'slack':
      return credential('url', "From a Slack app's page Incoming Webhooks.");
    case 'email':
      return (
        <>
          <FieldRow>
            <TextField name="settings.host" label="SMTP server" placeholder="smtp.example.com" />
            <SelectField
              name="settings.security"
              label="Security"
              options={[
                { value: 'starttls', label: 'STARTTLS' },
                { value: 'tls', label: 'TLS' },
                { value: 'none', label: 'None' },
              ]}
            />
            <NumberField name="settings.port" label="Port" placeholder="The usual" />
          </FieldRow>
          <FieldRow>
            <TextField name="settings.username" label="Username" />
            {credential('password')}
          </FieldRow>
          <FieldRow>
            <TextField name="settings.from" label="From" />
            <TextField name="settings.to" label="To" hint="Separate several with commas." />
          </FieldRow>
        </>
      );
    case 'webhook':
      return (
        <>
          {credential('url', 'Runtree posts JSON there, signed as a Standard Webhook.')}
          <TextField
            name="credentials.signingSecret"
            label="Signing secret"
            placeholder={isNew ? undefined : STORED}
            hint={isNew && 'Copy it to the receiver now. It is not shown again.'}
          />
        </>
      );
  }
}
