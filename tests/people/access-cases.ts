// Joins the files of access/. Each exports any of these, with routes written as in OpenAPI:
//
//   forViewers        the changes that a viewer may make
//   readsForMembers   what a viewer may not read
//   forAdmins, forOwners, forInstallAdmin
//   ofTheInstall      routes whose path names nothing of a workspace's or an organisation's
//   make              (api, ids) => more ids. A path's parameter takes the id under the word before it
//   requests          a valid `{ body, query, path }` by route, or a function from the caller's own ids to one
//   idsIn             by a field's name, which of the ids it takes
//   references        by 'route field': (theirs, own) => a request, where `idsIn` and `requests` are not enough
//   notReferences     fields that only look like ids of Runtree's
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { openApiDocument } from '../../api/openapi';

/** The others build on what this one makes. */
const FIRST = 'workspace.ts';
const files = [FIRST, ...readdirSync(join(__dirname, 'access')).filter((file) => file !== FIRST)];
const parts = files.map((file) => jest.requireActual(`./access/${file}`).default);

export const listed = (key) => parts.flatMap((part) => part[key] ?? []);
const merged = (key) => Object.assign({}, ...parts.map((part) => part[key]));
const [requests, idsIn, references] = ['requests', 'idsIn', 'references'].map(merged);

const { paths, components } = openApiDocument();
const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    route: `${method.toUpperCase()} ${path.replace('/api/v1', '')}`,
  })),
);
export const routes = operations.map(({ route }) => route);

export async function idsOfCaller(api) {
  const { id, workspace } = await api.get('/me');
  return { self: id, workspaces: workspace.id, organisations: workspace.organisationId };
}

/** One of everything in the caller's workspace, and in its organisation unless that has them already. */
export async function makeEverything(api, { inOrganisation = true } = {}) {
  const ids = await idsOfCaller(api);
  for (const { make, forOwners } of parts) {
    if (make && (inOrganisation || !forOwners)) Object.assign(ids, await make(api, ids));
  }
  return ids;
}

export function requestFor(route, own) {
  const request = requests[route] ?? {};
  return typeof request === 'function' ? request(own) : request;
}

/** For each of the path's parameters, its key among the ids. Below a run or a project, a name is theirs too. */
export function keysInPath(route) {
  const [first, second] = [...route.matchAll(/([\w-]+)\/{\w+}/g)].map(([, word]) => word);
  return [first, first === 'organisations' && second && `${first}/${second}`].filter(Boolean);
}

/** The steps to each field that takes an id. A list's step is 0. */
function idFieldsOf(schema, steps = [], seen = []) {
  if (typeof schema !== 'object' || seen.includes(schema.$ref)) return [];
  if (schema.$ref) {
    return idFieldsOf(components.schemas[schema.$ref.split('/').pop()], steps, [...seen, schema.$ref]);
  }
  const options = [...(schema.anyOf ?? []), ...(schema.oneOf ?? []), ...(schema.allOf ?? [])];
  const inner = [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, each]) =>
      idFieldsOf(each, [...steps, name], seen),
    ),
    ...idFieldsOf(schema.items, [...steps, 0], seen),
    ...idFieldsOf(schema.additionalProperties, [...steps, '*'], seen),
    ...options.flatMap((option) => idFieldsOf(option, steps, seen)),
  ];
  const isId = schema.format === 'uuid' || /Ids?$/.test(steps.at(-1));
  return inner.length === 0 && isId ? [steps] : inner;
}

function withValue(holder, [step, ...rest], value) {
  if (step === undefined) return value;
  const inner = withValue(holder?.[step], rest, value);
  return step === 0 ? [inner] : { ...holder, [step]: inner };
}

function usualReference(route, steps, isInQuery) {
  const name = steps.findLast((step) => step !== 0);
  if (!idsIn[name]) return undefined;
  return (theirs, own) => {
    const { query, body, path } = requestFor(route, own);
    const id = theirs[idsIn[name]];
    return isInQuery
      ? { path, query: `${query ? `${query}&` : '?'}${name}=${id}` }
      : { path, query, body: withValue(body, steps, id) };
  };
}

const found = operations.flatMap(({ route, parameters = [], requestBody }) => {
  const inQuery = parameters.flatMap(({ in: place, name, schema }) =>
    place === 'query' ? idFieldsOf(schema, [name]) : [],
  );
  const inBody = idFieldsOf(requestBody?.content['application/json']?.schema);
  return [...inQuery, ...inBody].map((steps) => [
    `${route} ${steps.filter((step) => step !== 0).join('.')}`,
    usualReference(route, steps, inQuery.includes(steps)),
  ]);
});

/** By 'route field', how to make a request with that id. It is undefined for a field that nobody has covered. */
export const idFields = Object.entries({ ...Object.fromEntries(found), ...references })
  .filter(([field]) => !listed('notReferences').includes(field))
  .map(([field, request]) => ({ field, route: field.replace(/ \S+$/, ''), request }));
