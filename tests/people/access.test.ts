// Made from the OpenAPI document: a new route, or a new id in a request, fails here until access/ covers it.
import { randomUUID } from 'node:crypto';
import { Api } from '../support/api';
import { accept, inWorkspace, organisationOf } from '../support/organisations';
import { join, newToken } from '../support/people';
import { sharedStack } from '../support/stack';
import {
  idFields,
  idsOfCaller,
  keysInPath,
  listed,
  makeEverything,
  requestFor,
  routes,
} from './access-cases';

const FOR_INSTALL_ADMIN = listed('forInstallAdmin');
const FOR_OWNERS = [...listed('forOwners'), ...FOR_INSTALL_ADMIN];
const FOR_ADMINS = [...listed('forAdmins'), ...FOR_OWNERS];

const isOfOrganisation = (route) => route.includes(' /organisations/');
const naming = routes.filter((route) => route.includes('{') && !listed('ofTheInstall').includes(route));

let stack, admin, ours, own, sibling, foreign;
beforeAll(async () => {
  stack = await sharedStack();
  admin = await stack.newWorkspace();
  ours = await organisationOf(admin);
  const second = inWorkspace(admin, (await ours.addWorkspace()).name);
  [own, sibling, foreign] = await Promise.all([
    makeEverything(admin),
    makeEverything(second, { inOrganisation: false }),
    makeEverything(await stack.newWorkspace()),
  ]);
});

/** The status and the text of an answer. Of a stream, only the start is read. */
async function call({ url, token }, route, { path: [...parameters], query = '', body }) {
  const [method, pattern] = route.split(' ');
  const path = pattern.replace(
    /{(\w+)}/g,
    (_, name) => parameters.shift() ?? (name === 'name' ? 'other' : randomUUID()),
  );
  const response = await fetch(`${url}/api/v1${path}${query}`, {
    method,
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  const isStream = response.headers.get('content-type')?.includes('event-stream');
  const text = isStream ? await response.body.cancel() : await response.text();
  return { route, status: response.status, challenge: response.headers.get('www-authenticate'), text };
}

/** A valid request for the things with these ids. */
const callFor = (api, route, ids, callers = ids) =>
  call(api, route, { ...requestFor(route, callers), path: keysInPath(route).map((key) => ids[key]) });

/** An organisation's routes get the caller's own. All other ids are of nothing. */
async function refusedTo(api) {
  const { organisations } = await idsOfCaller(api);
  const nothing = { ...madeUp(own), organisations };
  const answers = await Promise.all(routes.map((route) => callFor(api, route, nothing)));
  expect(answers.filter(({ status }) => status === 401 || status >= 500)).toEqual([]);
  return answers.flatMap(({ route, status }) => (status === 403 ? route : [])).sort();
}

const madeUp = (ids) =>
  Object.fromEntries(
    Object.entries(ids).map(([key, id]) => [
      key,
      id.length === 36 ? randomUUID() : `made_up_${randomUUID().slice(0, 8)}`,
    ]),
  );

/** With what the organisation shares in place of the workspace's own, since a workspace's routes take both. */
const sharedOf = (ids) => ({
  ...ids,
  secrets: ids['organisations/secrets'],
  profiles: ids['organisations/profiles'],
  spareProfile: ids.spareSharedProfile,
});

test('the cases name only routes that exist, and cover every id in a path, a query or a body', () => {
  const named = [
    ...FOR_ADMINS,
    ...listed('forViewers'),
    ...listed('readsForMembers'),
    ...idFields.map(({ route }) => route),
  ];

  expect(named.filter((route) => !routes.includes(route))).toEqual([]);
  expect(naming.flatMap(keysInPath).filter((key) => !own[key])).toEqual([]);
  expect(idFields.filter(({ request }) => !request).map(({ field }) => field)).toEqual([]);
  expect(idFields.map(({ field }) => field)).toEqual(
    expect.arrayContaining([
      'GET /runs taskId',
      'POST /batches items.profileId',
      'POST /triggers projectIds',
    ]),
  );
});

test.each(['', 'wrong'])('every route refuses the token "%s"', async (token) => {
  for (const route of routes) {
    expect(await callFor(new Api(admin.url, token), route, own)).toMatchObject({
      route,
      status: 401,
      challenge: 'Bearer',
    });
  }
});

describe('exactly what is above them is refused to', () => {
  let owner;
  beforeAll(async () => (owner = await stack.newWorkspace({ isInstallAdmin: false })));

  test('a viewer, who changes only their own account', async () => {
    const changes = routes.filter(
      (route) => !route.startsWith('GET') && !listed('forViewers').includes(route),
    );

    expect(await refusedTo(await join(owner, 'val', 'viewer'))).toEqual(
      [...new Set([...changes, ...listed('readsForMembers'), ...FOR_ADMINS])].sort(),
    );
  });

  test('a member', async () => {
    expect(await refusedTo(await join(owner, 'mel'))).toEqual(FOR_ADMINS.toSorted());
  });

  test("a workspace's admin", async () => {
    expect(await refusedTo(await join(owner, 'ada', 'admin'))).toEqual(FOR_OWNERS.toSorted());
  });

  test("an organisation's owner", async () => {
    expect(await refusedTo(owner)).toEqual(FOR_INSTALL_ADMIN.toSorted());
  });
});

test("an API token of an owner's and of the install's admin changes nothing that is theirs, and reads no organisation", async () => {
  const token = await newToken(admin, { role: 'admin' });

  for (const route of FOR_OWNERS.filter((route) => isOfOrganisation(route) || !route.startsWith('GET'))) {
    expect(await callFor(token, route, own)).toMatchObject({ route, status: 403 });
  }
});

describe("what is another's is neither found nor shown", () => {
  async function expectHidden(api, candidates, ids) {
    const callers = { ...madeUp(own), ...(await idsOfCaller(api)) };
    const allowed = (route) => !FOR_INSTALL_ADMIN.includes(route);
    for (const route of candidates.filter(allowed)) {
      expect(await callFor(api, route, own, callers)).toMatchObject({ route, status: 404 });
    }
    const lists = routes.filter(
      (route) => /^GET (\/organisations\/{id})?[^{]*$/.test(route) && allowed(route),
    );
    for (const route of lists.filter(
      (route) => !isOfOrganisation(route) || callers.organisations !== own.organisations,
    )) {
      const { status, text = '' } = await callFor(api, route, callers);
      const shown = ids.filter((id) => text.includes(id));
      expect({ route, status, shown }).toEqual({ route, status: 200, shown: [] });
    }
  }

  test('for the owner of another organisation', async () => {
    await expectHidden(await stack.newWorkspace({ isInstallAdmin: false }), naming, Object.values(own));
  });

  test('for an owner of the same organisation who is no member of that workspace', async () => {
    const olga = await accept(admin, await ours.invite(await ours.addWorkspace(), 'olga', { role: 'admin' }));
    await admin.post(`${ours.path}/owners`, { userId: olga.id });
    const ofWorkspace = Object.keys(sibling).filter((key) => !['self', 'organisations'].includes(key));

    await expectHidden(
      olga,
      naming.filter((route) => !isOfOrganisation(route)),
      ofWorkspace.map((key) => own[key]),
    );
  });

  test("for an owner who names it below their own organisation's path", async () => {
    for (const route of naming.filter((route) => keysInPath(route).length > 1)) {
      const ids = { ...foreign, organisations: own.organisations };
      expect(await callFor(admin, route, ids, own)).toMatchObject({ route, status: 404 });
    }
  });

  test("for someone who names what another organisation shares on a workspace's route", async () => {
    for (const route of naming.filter((route) => / \/(secrets|profiles)\//.test(route))) {
      expect(await callFor(admin, route, sharedOf(foreign), own)).toMatchObject({ route, status: 404 });
    }
  });

  test("for someone who asks which of their workspaces holds another organisation's run", async () => {
    const holders = async ({ root }) => (await admin.get(`/workspaces?holding=${root}`)).items;

    expect([await holders(foreign), await holders(sibling)]).toMatchObject([
      [],
      [{ id: sibling.workspaces }],
    ]);
  });

  test("in the install's metrics", async () => {
    const text = await (await fetch(`${admin.url}/metrics`)).text();
    const { name } = (await admin.get('/me')).workspace;

    expect(text).toContain('route="/api/v1/organisations/:id');
    expect([name, ...Object.values(own)].filter((each) => text.includes(each))).toEqual([]);
  });

  test("for the install's admin, who is refused another's organisation", async () => {
    for (const route of naming.filter((route) => !FOR_INSTALL_ADMIN.includes(route))) {
      const status = isOfOrganisation(route) ? 403 : 404;
      expect(await callFor(admin, route, foreign, own)).toMatchObject({ route, status });
    }
  });
});

// The caller is a member of the sibling workspace too, and the install's admin.
test.each(idFields)(
  "$field: another's id is answered as one of nothing, and one's own is not",
  async ({ field, route, request }) => {
    const answerFor = async (ids) => {
      const given = request(ids, own);
      const { status, text } = await call(admin, route, {
        ...given,
        path: given.path ?? keysInPath(route).map((key) => own[key]),
      });
      if (status === 201 && JSON.parse(text).rootRunId) await stop(admin.handle(JSON.parse(text)));
      const masked = Object.values(ids).reduce((rest, id) => rest.replaceAll(id, '<id>'), text);
      return { status, text: Object.values(own).reduce((rest, id) => rest.replaceAll(id, '<id>'), masked) };
    };
    const forNothing = await answerFor(madeUp(own));

    expect(await answerFor(foreign)).toEqual(forNothing);
    if (field.endsWith('profileId')) expect(await answerFor(sharedOf(foreign))).toEqual(forNothing);
    if (!isOfOrganisation(route)) expect(await answerFor(sibling)).toEqual(forNothing);
    expect(route.startsWith('GET') ? [200, 400, 404] : [400, 404, 409]).toContain(forNothing.status);
    expect(await answerFor(own)).not.toEqual(forNothing);
  },
);

async function stop(run) {
  await run.api.send('POST', `/runs/${run.id}/cancel`);
  await run.finished();
}
