import { isRecord } from '../common/json';
import { allNodes, type Definition, type Node, type Path, type Placed } from './definition';
import { compile, ExpressionError, isTemplate, piecesOf, referencesOf } from './expression';
import { type Finding, suggest } from './findings';

const MAX_FINDINGS_IN_TEXT = 20;

const RESULT_FIELDS = ['outcome', 'output', 'commit', 'visits', 'comment', 'exitCode'];

/** Settings that are the nodes' structure, or are never filled in. */
const NOT_TEMPLATES = ['nodes', 'parallel', 'pick', 'onConflict', 'used', 'routes', 'choices', 'if'];

export const IN_SCRIPT =
  'is a shell script, where an expression could inject commands. Pass the value through `env:` and read it as "$NAME".';

interface Visible {
  inputs: string[];
  nodes: string[];
  item: boolean;
}

export function checkExpressions(definition: Definition): Finding[] {
  return allNodes(definition.nodes).flatMap((placed) => {
    const { node, path } = placed;
    return Object.entries(node).flatMap(([key, value]): Finding[] => {
      const at = [...path, key];
      const visible = visibleFrom(definition, placed, key);
      if (isScript(node, key)) return checkScripts(value, at);
      if (typeof value === 'string' && (key === 'if' || key === 'each')) {
        return checkBare(value, key, at, visible);
      }
      if ((key === 'protect' || key === 'services') && isTemplate(JSON.stringify(value))) {
        const what = key === 'protect' ? 'paths' : 'settings';
        return [{ path: at, message: `takes fixed ${what}, without expressions.` }];
      }
      const fixed = NOT_TEMPLATES.includes(key) || (key === 'output' && node.kind === 'agent');
      return fixed ? [] : checkTemplates(value, at, visible);
    });
  });
}

function isScript(node: Node, key: string): boolean {
  return (
    key === 'run' ||
    key === 'prove' ||
    key === 'verify' ||
    (key === 'prompt' && node.kind === 'agent' && node.agent === 'command')
  );
}

function checkScripts(value: unknown, path: Path): Finding[] {
  if (isRecord(value)) {
    return Object.entries(value).flatMap(([name, each]) => checkScripts(each, [...path, name]));
  }
  return isTemplate(value) ? [{ path, opening: 0, message: IN_SCRIPT }] : [];
}

/** A node sees the nodes of its body and of the bodies around it, and so no sibling branch. */
export function nodesVisibleFrom({ nodes }: Definition, { within, path }: Placed): string[] {
  // A group's picker and resolver stand beside its body, not in it.
  const bodies = within.filter((_, depth) => path[2 * depth + 2] === 'nodes');
  return [nodes, ...bodies.map((group) => group.nodes ?? [])].flat().map(({ name }) => name);
}

function visibleFrom(definition: Definition, placed: Placed, key: string): Visible {
  const { node, within, path } = placed;
  const inEach = within.some(
    (group, depth) => group.each !== undefined && ['nodes', 'parallel'].includes(String(path[2 * depth + 2])),
  );
  return {
    inputs: Object.keys(definition.inputs),
    nodes: nodesVisibleFrom(definition, placed),
    item: inEach || (key === 'inputs' && node.kind === 'workflow' && node.each !== undefined),
  };
}

function checkBare(source: string, key: 'if' | 'each', path: Path, visible: Visible): Finding[] {
  if (source.trimStart().startsWith('${{')) {
    return [{ path, message: 'is an expression already. Remove the `${{ }}` around it.' }];
  }
  return reporting(path, () => {
    const type = checkOne(source, visible);
    const wanted = key === 'if' ? 'bool' : 'list';
    if (type !== 'dyn' && !type.startsWith(wanted)) {
      throw new ExpressionError(`it must be a ${wanted}, and is a ${type}`);
    }
  });
}

function checkTemplates(value: unknown, path: Path, visible: Visible): Finding[] {
  if (Array.isArray(value) || isRecord(value)) {
    return Object.entries(value).flatMap(([key, part]) => checkTemplates(part, [...path, key], visible));
  }
  if (!isTemplate(value)) return [];

  const findings: Finding[] = [];
  let opening = 0;
  const unclosed = reporting(path, () => {
    for (const piece of piecesOf(value)) {
      if (typeof piece === 'string') continue;
      const found = reporting(path, () => checkOne(piece.expression, visible));
      findings.push(...found.map((finding) => ({ ...finding, opening })));
      if (findings.length === MAX_FINDINGS_IN_TEXT) return;
      // An expression may hold `${{` in a string of its own.
      opening += piece.expression.split('${{').length;
    }
  });
  return [...findings, ...unclosed.map((finding) => ({ ...finding, opening }))];
}

function checkOne(source: string, visible: Visible): string {
  const dashed = [...visible.nodes, ...visible.inputs].find(
    (name) => name.includes('-') && source.includes(`.${name}`),
  );
  if (dashed && new RegExp(`(nodes|inputs)\\.${dashed}\\b`).test(source)) {
    throw new ExpressionError(`a dash would subtract. Write ["${dashed}"] in place of .${dashed}`);
  }

  const { program, type } = compile(source);
  for (const [variable, name, field] of referencesOf(program)) {
    const refuse = (what: string, word: string | undefined, known: string[]): void => {
      if (word !== undefined && !known.includes(word)) {
        throw new ExpressionError(`"${word}" is not ${what}. ${suggest(word, known)}`);
      }
    };
    if (variable === 'item' && !visible.item) {
      throw new ExpressionError('`item` exists only in the body of an `each`');
    }
    if (variable === 'payload') {
      throw new ExpressionError('`payload` exists only in a trigger. Map it to an input there');
    }
    if (variable === 'inputs') refuse('a declared input', name, visible.inputs);
    if (variable === 'nodes') refuse('a node that can be seen from here', name, visible.nodes);
    if (variable === 'nodes') refuse("a field of a node's result", field, RESULT_FIELDS);
  }
  return type;
}

function reporting(path: Path, check: () => void): Finding[] {
  try {
    check();
    return [];
  } catch (error) {
    if (error instanceof ExpressionError) {
      return [{ path, message: `has a bad expression: ${error.message}` }];
    }
    throw error;
  }
}
