const collector = '/organisations/{id}/collector';

export default {
  forOwners: [`GET ${collector}`, `POST ${collector}`, `DELETE ${collector}`, `POST ${collector}/test`],
  forInstallAdmin: ['GET /collector', 'POST /collector/test'],
};
