// A small project in each language. They are text here, since as files they would be markers in Runtree's own repository.

const JAVA = {
  'src/main/java/Sum.java': 'class Sum { static int of(int a, int b) { return a + b; } }',
  'src/test/java/SumTest.java': `public class SumTest {
    @org.junit.Test public void adds() { org.junit.Assert.assertEquals(5, Sum.of(2, 3)); }
  }`,
};

/** Java goes straight to a loopback address unless it is told otherwise. */
const EVEN_LOOPBACK = 'http.nonProxyHosts=';

const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

/** `files` is given the test's Maven repository. No project needs anything else from outside. */
export const SAMPLE_PROJECTS = [
  {
    image: 'node',
    reason: 'package.json (Node.js)',
    files: () => ({
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'package-lock.json': '{ "lockfileVersion": 3, "packages": { "": {} } }',
      'sum.test.js': "require('node:test')('adds', ({ assert }) => assert.equal(2 + 3, 5));",
    }),
    command: 'npm test',
    passed: /pass 1$/,
  },
  {
    image: 'full',
    reason: 'pyproject.toml (Python)',
    files: () => ({
      '.gitignore': '__pycache__',
      'pyproject.toml': '[project]\nname = "sum"\nversion = "1"\nrequires-python = ">=3.12"',
      'uv.lock': `version = 1\nrequires-python = ">=3.12"\n[[package]]\nname = "sum"\nversion = "1"\nsource = { virtual = "." }`,
      'test_sum.py':
        'import unittest\nclass Sum(unittest.TestCase):\n  def test_adds(self): self.assertEqual(2 + 3, 5)',
    }),
    command: 'poetry --version && .venv/bin/python -m unittest',
    passed: /^Ran 1 test/,
  },
  {
    image: 'full',
    reason: 'Cargo.toml (Rust)',
    files: () => ({
      '.gitignore': 'target',
      'Cargo.toml': '[package]\nname = "sum"\nversion = "1.0.0"\nedition = "2024"',
      'Cargo.lock': 'version = 4\n\n[[package]]\nname = "sum"\nversion = "1.0.0"\n',
      'src/lib.rs': '#[test] fn adds() { assert_eq!(2 + 3, 5); }',
    }),
    command: 'cargo test',
    passed: /^test result: ok\. 1 passed/,
  },
  {
    image: 'full',
    reason: 'src/Sum.csproj (.NET)',
    files: () => ({
      '.gitignore': 'bin\nobj',
      'nuget.config': '<configuration><packageSources><clear /></packageSources></configuration>',
      'src/Sum.csproj': `<Project Sdk="Microsoft.NET.Sdk">
        <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework></PropertyGroup>
      </Project>`,
      'src/Program.cs': 'System.Diagnostics.Trace.Assert(2 + 3 == 5); System.Console.WriteLine("It adds");',
    }),
    command: 'dotnet run --project src',
    passed: /^It adds$/,
  },
  {
    image: 'full',
    reason: 'go.mod (Go)',
    files: () => ({
      'go.mod': 'module sum\n\ngo 1.24\n',
      'go.sum': '',
      'sum.go':
        'package sum\n\n// int add(int a, int b) { return a + b; }\nimport "C"\nfunc Of(a, b int) int { return int(C.add(C.int(a), C.int(b))) }',
      'sum_test.go':
        'package sum\nimport "testing"\nfunc TestAdds(t *testing.T) { if Of(2, 3) != 5 { t.Fail() } }',
    }),
    command: 'go test -v',
    passed: /^--- PASS: TestAdds/,
  },
  {
    image: 'full',
    reason: 'pom.xml (Java)',
    files: ({ url, versionOf }) => ({
      ...JAVA,
      '.gitignore': 'target',
      '.mvn/jvm.config': `-D${EVEN_LOOPBACK}`,
      'settings.xml': `<settings><mirrors><mirror><id>test</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror></mirrors></settings>`,
      'pom.xml': `<project>
        <modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>sum</artifactId><version>1</version>
        <properties><maven.compiler.release>21</maven.compiler.release></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
        <build><plugins>
          ${['resources', 'compiler', 'surefire'].map((name) => plugin(name, versionOf(`maven-${name}-plugin`))).join('')}
        </plugins></build>
      </project>`,
    }),
    command: 'mvn --batch-mode --no-transfer-progress --lax-checksums --settings settings.xml test',
    passed: /Tests run: 1, Failures: 0, Errors: 0/,
  },
  {
    image: 'full',
    reason: 'build.gradle (Java)',
    files: ({ url }) => ({
      ...JAVA,
      '.gitignore': 'build\n.gradle',
      'gradle.properties': `systemProp.${EVEN_LOOPBACK}`,
      'build.gradle': `plugins { id 'java' }
        repositories { maven { url = '${url}'; allowInsecureProtocol = true } }
        dependencies { testImplementation 'junit:junit:4.x' }
        test { testLogging.events 'passed' }`,
    }),
    command: 'gradle --console plain test',
    passed: /^SumTest > adds PASSED/,
  },
];
