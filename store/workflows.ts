import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import { type FieldError, notFound } from '../domain/common/refusal';
import { allNodes, publishes, type Definition, type SavedDefinition } from '../domain/workflow/definition';
import type { Workflow, WorkflowQuery } from '../domain/workflow/saved';
import type { Db } from './database';
import type { Prisma, Workflow as WorkflowRow, WorkflowVersion } from './generated/client';
import { pageArguments, toPage } from './paging';

const withLatest = { versions: { orderBy: { version: 'desc' }, take: 1 } } as const;

export interface NewVersion {
  source: string;
  definition: Definition;
  warnings: FieldError[];
  /** Left out, the default project stays. */
  projectId?: string | null;
}

export async function insertVersion(
  tx: Db,
  { workspaceId }: Scope,
  { projectId, ...version }: NewVersion,
): Promise<Workflow> {
  const { name } = version.definition;
  const workflow = await tx.workflow.upsert({
    where: { workspaceId_name: { workspaceId, name } },
    create: { workspaceId, name, projectId },
    update: { projectId },
    include: withLatest,
  });
  const definition = version.definition as unknown as Prisma.InputJsonObject;
  const data = {
    ...version,
    definition,
    workflowId: workflow.id,
    version: (workflow.versions[0]?.version ?? 0) + 1,
  };
  return toWorkflow({ ...workflow, versions: [await tx.workflowVersion.create({ data })] });
}

/** The latest version, unless one is named. */
export async function readWorkflowVersion(
  db: Db,
  { workspaceId }: Scope,
  id: string,
  version?: number,
): Promise<Workflow> {
  const include = { versions: { ...withLatest.versions, where: { version } } };
  const row = await db.workflow.findUnique({ where: { id, workspaceId }, include });
  if (!row?.versions[0]) throw notFound(row ? `version ${version ?? ''} of workflow` : 'workflow', id);
  return toWorkflow(row);
}

export async function selectWorkflows(
  db: Db,
  { workspaceId }: Scope,
  query: WorkflowQuery,
): Promise<Page<Workflow>> {
  const rows = await db.workflow.findMany({
    ...pageArguments(query, { workspaceId, name: query.name }),
    include: withLatest,
  });
  return toPage(rows, query, toWorkflow);
}

export async function selectLatestDefinitions(db: Db, { workspaceId }: Scope): Promise<SavedDefinition[]> {
  const rows = await db.$queryRaw<{ id: string; version: number; definition: Definition }[]>`
    SELECT workflows.id, latest.version, latest.definition FROM workflows, LATERAL (
      SELECT version, definition FROM workflow_versions WHERE workflow_id = workflows.id ORDER BY version DESC LIMIT 1
    ) latest
    WHERE workspace_id = ${workspaceId}::uuid`;
  return rows.map(({ definition, ...identity }) => ({ ...definition, ...identity }));
}

function toWorkflow({
  id,
  name,
  projectId,
  versions,
}: WorkflowRow & { versions: WorkflowVersion[] }): Workflow {
  const [{ version, source, definition, warnings, createdAt }] = versions as [WorkflowVersion];
  const { inputs, nodes } = definition as unknown as Definition;
  return {
    id,
    name,
    version,
    projectId,
    inputs,
    source,
    publishes: allNodes(nodes).some(({ node }) => publishes(node)),
    warnings: warnings as FieldError[],
    createdAt: createdAt.toISOString(),
  };
}
