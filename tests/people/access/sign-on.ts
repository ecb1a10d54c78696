const BY_ID = [
  'DELETE /sign-on/groups/{id}',
  'POST /sign-on/accounts/{id}/link',
  'DELETE /sign-on/accounts/{id}/link',
];

export default {
  forInstallAdmin: [
    'GET /sign-on',
    'PATCH /sign-on',
    'DELETE /sign-on',
    'POST /sign-on/check',
    'POST /sign-on/passwords/off',
    'POST /sign-on/passwords/on',
    'GET /sign-on/groups',
    'POST /sign-on/groups',
    'GET /sign-on/accounts',
    ...BY_ID,
  ],
  ofTheInstall: BY_ID,
  requests: { 'POST /sign-on/groups': { body: { group: 'developers', workspace: 'default' } } },
  // Only the install's admin may call it, to whom every organisation is known.
  notReferences: ['PATCH /sign-on clientId', 'POST /sign-on/groups organisationId'],
};
