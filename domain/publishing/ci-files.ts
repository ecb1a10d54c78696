// The files that say what a CI system runs, and with which of its secrets.
import picomatch from 'picomatch';
import { isMap, isScalar, isSeq, parseAllDocuments, visit } from 'yaml';

const PATTERNS_BY_SYSTEM = {
  'GitHub, Gitea and Forgejo': [
    '.{github,gitea,forgejo}',
    '.{github,gitea,forgejo}/{workflows,actions,scripts}/**',
    '**/action.y{,a}ml',
  ],
  GitLab: ['**/*.gitlab-ci.y{,a}ml', '**/.gitlab-ci.y{,a}ml', '.gitlab-ci/**', '.gitlab/ci/**'],
  Jenkins: ['**/Jenkinsfile*', '**/*.jenkinsfile', '.jenkins/**'],
  'Azure Pipelines': ['**/*azure-pipelines*.y{,a}ml', '.{azure-pipelines,pipelines}/**', '.vsts-ci.yml'],
  Bitbucket: ['bitbucket-pipelines.yml'],
  Buildkite: ['.buildkite/**', 'buildkite/pipeline.*', 'buildkite.{yml,yaml,json}'],
  CircleCI: ['.circleci/**'],
  'Drone and Woodpecker': ['.drone.*', '.woodpecker.y{,a}ml', '.woodpecker/**'],
  'Travis, AppVeyor and Cirrus': ['.travis.yml', '{,.}appveyor.yml', '.cirrus.*'],
  'Cloud Build and CodeBuild': ['**/cloudbuild*.{yml,yaml,json}', '**/buildspec*.y{,a}ml'],
  'Bitrise and Codemagic': ['bitrise.yml', 'codemagic.yaml'],
  'Semaphore, TeamCity, Tekton and Harness': ['.{semaphore,teamcity,tekton,harness}/**'],
  sourcehut: ['.build.yml', '.builds/**'],
  any: ['.ci/**'],
};

const matchesPattern = picomatch(Object.values(PATTERNS_BY_SYSTEM).flat(), { dot: true, nocase: true });

export function isCiFile(path: string): boolean {
  // No wildcard matches a line break, and a file's name may have one.
  return matchesPattern(path.replace(/\s/g, ' '));
}

export const GITLAB_CI_FILE = '.gitlab-ci.yml';

/** Matches the files that a GitLab CI file includes from its own repository, also for a child pipeline. */
export function includedBy(source: string): (path: string) => boolean {
  const patterns: string[] = [];
  for (const document of parseAllDocuments(source)) {
    visit(document, {
      Pair(_, { key, value }) {
        if (!isScalar(key) || key.value !== 'include') return;
        for (const item of isSeq(value) ? value.items : [value]) {
          const path = isMap(item) ? item.get('local', true) : item;
          // A variable may stand for anything.
          if (isScalar(path)) patterns.push(String(path.value).replace(/\$\{?\w+}?/g, '*'));
        }
      },
    });
  }
  return picomatch(patterns.map((pattern) => pattern.replace(/^\.?\//, '')).filter(Boolean), {
    dot: true,
    bash: true,
  });
}
