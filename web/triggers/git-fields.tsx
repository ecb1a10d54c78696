import { GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { DEFAULT_LABEL, type GitEventName, type Narrowing, SETTINGS_OF } from '../../domain/trigger/git';
import { FieldRow, NumberField, SelectField, TextArea, TextField } from '../forms/fields';
import { orNull } from '../forms/values';
import type { KindForm } from './kind-form';

const EVENTS: { value: GitEventName; label: string }[] = [
  { value: 'issue_labelled', label: 'An issue is labelled' },
  { value: 'comment', label: 'A comment gives a command' },
  { value: 'push', label: 'A branch is pushed' },
  { value: 'pull_request', label: 'A pull request is opened or updated' },
  { value: 'changes_requested', label: 'A review asks for changes' },
  { value: 'checks_failed', label: 'Checks fail' },
  { value: 'follow_up', label: 'None: only follow-ups' },
];

export const gitForm: KindForm<'git'> = {
  label: 'Git',
  icon: GitBranch,
  Fields: GitFields,
  payload: 'title, text, sender, url, branch, commit, issue and pullRequest',
  textsOf: (trigger) => ({
    event: trigger?.event ?? 'issue_labelled',
    branches: trigger?.branches.join('\n') ?? '',
    paths: trigger?.paths.join('\n') ?? '',
    labels: trigger?.labels.join('\n') ?? '',
    command: trigger?.command ?? '/runtree',
    maxFollowUps: String(trigger?.maxFollowUps ?? 3),
    pollEvery: trigger?.pollEvery ?? '',
    registerWebhook: trigger?.registerWebhook === false ? 'no' : '',
  }),
  bodyOf({ event, command = '', maxFollowUps, ...texts }) {
    // What was typed for another event is hidden, and must not count.
    const shown = (name: Narrowing): string =>
      SETTINGS_OF[event as GitEventName].includes(name) ? (texts[name] ?? '') : '';
    const lines = (name: Narrowing): string[] =>
      shown(name)
        .split('\n')
        .flatMap((line) => orNull(line) ?? []);
    return {
      event,
      branches: lines('branches'),
      paths: lines('paths'),
      labels: lines('labels'),
      command: orNull(command),
      maxFollowUps: maxFollowUps ? Number(maxFollowUps) : null,
      pollEvery: orNull(shown('pollEvery')),
      registerWebhook: !texts.registerWebhook,
    };
  },
};

function GitFields(): ReactNode {
  const event = useWatch<{ event: GitEventName }, 'event'>({ name: 'event' });
  const has = (name: Narrowing): boolean => SETTINGS_OF[event].includes(name);
  const isOnPullRequest = event === 'pull_request' || event === 'changes_requested';
  return (
    <>
      <FieldRow>
        <SelectField name="event" label="Event" options={EVENTS} />
        {has('pollEvery') && (
          <TextField
            name="pollEvery"
            label="Poll every"
            placeholder="Never"
            hint="Such as 1m, if no webhook can reach Runtree."
          />
        )}
      </FieldRow>
      {event !== 'follow_up' && (
        <FieldRow>
          {has('branches') && (
            <TextArea
              name="branches"
              label={isOnPullRequest ? 'Base branches' : 'Branches'}
              rows={2}
              placeholder={isOnPullRequest ? 'Any' : "The project's base branch"}
              hint="One glob a line."
            />
          )}
          {has('paths') && (
            <TextArea
              name="paths"
              label="Changed paths"
              rows={2}
              placeholder="Any"
              hint="One glob a line; ! leaves out."
            />
          )}
          {has('labels') && (
            <TextArea
              name="labels"
              label="Labels"
              rows={2}
              placeholder={event === 'issue_labelled' ? DEFAULT_LABEL : 'Any'}
              hint="One a line."
            />
          )}
        </FieldRow>
      )}
      <FieldRow>
        <TextField name="command" label="Command" hint="Begins a line of a comment." />
        <NumberField
          name="maxFollowUps"
          label="Follow-ups"
          hint="How often a review, a command or a failed check may reopen the work on Runtree's own pull request."
        />
      </FieldRow>
      <SelectField
        name="registerWebhook"
        label="Webhook"
        none="Runtree registers it, where the token allows"
        options={[{ value: 'no', label: 'I add it myself' }]}
      />
    </>
  );
}
