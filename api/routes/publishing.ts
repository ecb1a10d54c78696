import { IssueSummary } from '../../domain/forge/forge';
import { IssueQuery } from '../../domain/forge/issue';
import { pageOf } from '../../domain/common/page';
import { PublishInput } from '../../domain/publishing/publication';
import { searchIssues } from '../../operations/issues/search-issues';
import { republish } from '../../operations/successors/republish';
import { route, STARTS_RUN } from '../route';

export const publishingRoutes = [
  route(
    'POST /runs/:id/publish',
    {
      summary: "Publish a finished run's work, without running its agent again",
      body: PublishInput,
      ...STARTS_RUN,
    },
    ({ services, actor, id, body }) => republish(services, actor, id, body),
  ),
  route(
    'GET /projects/:id/issues',
    {
      summary: "Search the open issues on a project's forge",
      query: IssueQuery,
      answer: pageOf(IssueSummary),
      role: 'member',
    },
    ({ services, actor, id, query }) => searchIssues(services, actor, id, query.search),
  ),
];
