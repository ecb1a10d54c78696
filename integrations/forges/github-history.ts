// Only GitHub's GraphQL API says when an issue's description was edited.
import { z } from 'zod';
import type { ForgeHttp } from './http';
import { Login } from './hub-shapes';
import type { IssueHistory } from './rest-forge';

/** It is beside `/api/v3` on GitHub Enterprise Server, and at the root of `api.github.com`. */
const GRAPHQL_PATH = '/../graphql';

const QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      lastEditedAt
      labellings: timelineItems(itemTypes: [LABELED_EVENT], last: 100) {
        nodes { ... on LabeledEvent { label { name } actor { login } createdAt } }
      }
      renamings: timelineItems(itemTypes: [RENAMED_TITLE_EVENT], last: 1) {
        nodes { ... on RenamedTitleEvent { createdAt } }
      }
    }
  }
}`;

const Event = z.object({ createdAt: z.string() });

const Issue = z.object({
  lastEditedAt: z.string().nullable(),
  labellings: z.object({
    nodes: z.array(Event.extend({ label: z.object({ name: z.string() }), actor: Login })),
  }),
  renamings: z.object({ nodes: z.array(Event) }),
});

/** What cannot be read is null, under the status 200. */
const Answer = z.object({
  data: z.object({ repository: z.object({ issue: Issue.nullable() }).nullable() }).nullish(),
});

export async function readGitHubHistory(
  http: ForgeHttp,
  repository: string,
  number: number,
): Promise<IssueHistory | null> {
  const [owner, name] = repository.split('/');
  const { data } = await http.send(Answer, 'POST', GRAPHQL_PATH, {
    query: QUERY,
    variables: { owner, name, number },
  });
  const issue = data?.repository?.issue;
  if (!issue) return null;
  const edits = [issue.lastEditedAt, ...issue.renamings.nodes.map(({ createdAt }) => createdAt)];
  return {
    labellings: issue.labellings.nodes.map(({ label, actor, createdAt }) => ({
      label: label.name,
      by: actor,
      at: createdAt,
    })),
    // An edit in the second of the label may have come after it.
    mayBeEditedSince: (at) => edits.some((edit) => edit !== null && Date.parse(edit) >= at),
  };
}
