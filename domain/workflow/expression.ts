// CEL, bare or inside `${{ }}`.
import { type ASTNode, Environment, type ParseResult } from '@marcbachmann/cel-js';
import { isRecord } from '../common/json';
import { messageOf, shorten, storable } from '../common/text';
import { withinTimeLimit } from './time-limit';

export const VARIABLES = ['inputs', 'trigger', 'issue', 'item', 'nodes', 'payload'] as const;
export type Variables = Partial<Record<(typeof VARIABLES)[number], unknown>>;

export class ExpressionError extends Error {}

const UNSET = Object.fromEntries(VARIABLES.map((name) => [name, null]));
const OPEN = '${{';
const CLOSE = '}}';

const cel = VARIABLES.reduce(
  (environment, name) => environment.registerVariable(name, 'dyn'),
  new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true }),
);

export function isTemplate(value: unknown): value is `${string}${typeof OPEN}${string}` {
  return typeof value === 'string' && value.includes(OPEN);
}

/** Parses and type-checks. Returns the type that it has, which is `dyn` where only its values can tell. */
export function compile(source: string): { program: ParseResult; type: string } {
  return explaining(source, () => {
    const program = cel.parse(source);
    const { error, type = 'dyn' } = program.check();
    if (error) throw error;
    return { program, type };
  });
}

type Piece = string | { expression: string };

/** Throws only on reaching an expression that is never closed. */
export function* piecesOf(template: string): Generator<Piece> {
  let from = 0;
  for (let open; (open = template.indexOf(OPEN, from)) >= 0;) {
    const close = findClose(template, open + OPEN.length);
    yield template.slice(from, open);
    yield { expression: template.slice(open + OPEN.length, close).trim() };
    from = close + CLOSE.length;
  }
  yield template.slice(from);
}

export function splitTemplate(template: string): Piece[] {
  return [...piecesOf(template)].filter((piece) => piece !== '');
}

/** Braces of the expression's own maps and strings do not close it. */
function findClose(template: string, start: number): number {
  const tokens = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{}]/g;
  tokens.lastIndex = start;
  let depth = 0;
  for (const { 0: token, index } of template.matchAll(tokens)) {
    if (depth === 0 && template.startsWith(CLOSE, index)) return index;
    depth += Number(token === '{') - Number(token === '}');
  }
  throw new ExpressionError(`\`${OPEN}\` is never closed with \`${CLOSE}\``);
}

/** Each chain such as `nodes.test.outcome` that starts at a variable, as its names. */
export function referencesOf({ ast }: ParseResult): string[][] {
  const chainOf = (node: ASTNode): string[] | undefined => {
    if (node.op === 'id') return [node.args];
    if (node.op !== '.' && node.op !== '[]') return undefined;
    const [target, field] = node.args;
    const name = typeof field === 'string' ? field : field.op === 'value' && field.args;
    const chain = chainOf(target);
    return chain && typeof name === 'string' ? [...chain, name] : undefined;
  };
  const search = (part: unknown): string[][] => {
    if (Array.isArray(part)) return part.flatMap(search);
    if (!isRecord(part) || !('op' in part)) return [];
    const node = part as unknown as ASTNode;
    const chain = chainOf(node);
    if (chain) return [chain];
    // In `list.map(item, …)` the name is the loop's own.
    const loop =
      node.op === 'rcall' && /^(all|exists|exists_one|filter|map)$/.test(node.args[0])
        ? node.args
        : undefined;
    if (!loop) return search(node.args);
    return [...search(loop[1]), ...search(loop[2]).filter(([root]) => root !== loop[2][0]?.args)];
  };
  return search(ast);
}

/** Evaluates expressions over one set of variables. */
export class Evaluator {
  readonly #variables: Record<string, unknown>;

  constructor(variables: Variables, inherited?: Evaluator) {
    const own = Object.entries(variables).map(([name, value]) => [name, toCel(value ?? null)] as const);
    this.#variables = { ...(inherited ? inherited.#variables : UNSET), ...Object.fromEntries(own) };
  }

  withItem(item: unknown): Evaluator {
    return new Evaluator({ item }, this);
  }

  value(source: string): unknown {
    const { program } = compile(source);
    return explaining(source, () => withinTimeLimit(() => fromCel(program(this.#variables))));
  }

  /** Lists and maps are written as JSON, and null as nothing. */
  text(template: string): string {
    const pieces = splitTemplate(template).map((piece) =>
      typeof piece === 'string' ? piece : this.value(piece.expression),
    );
    return pieces
      .map((value) => (typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value)))
      .join('');
  }

  /** Fills in every text of a setting. One that is a single expression keeps its value's type. */
  setting(setting: unknown): unknown {
    if (Array.isArray(setting)) return setting.map((part) => this.setting(part));
    if (isRecord(setting)) {
      return Object.fromEntries(Object.entries(setting).map(([key, part]) => [key, this.setting(part)]));
    }
    if (!isTemplate(setting)) return setting;
    const [first, ...rest] = splitTemplate(setting.trim());
    return typeof first === 'object' && rest.length === 0 ? this.value(first.expression) : this.text(setting);
  }
}

/** JSON has one kind of number and CEL has two. Maps, since a key named `constructor` confuses the library. */
function toCel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (isRecord(value)) return new Map(Object.entries(value).map(([key, part]) => [key, toCel(part)]));
  return Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

function fromCel(value: unknown): unknown {
  if (typeof value === 'string') return storable(value);
  if (typeof value === 'bigint') return Number(value);
  if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return value;
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Date) return value.toISOString();
  const isMap =
    isRecord(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);
  const entries =
    value instanceof Map ? [...(value as Map<unknown, unknown>)] : isMap && Object.entries(value);
  if (!entries) throw new Error('its value has no JSON form; convert it with string() or int()');
  return Object.fromEntries(entries.map(([key, part]) => [storable(String(key)), fromCel(part)]));
}

function explaining<Result>(source: string, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (cause) {
    const reason = (cause as { summary?: string }).summary ?? messageOf(cause);
    throw new ExpressionError(`\`${shorten(source, 120)}\`: ${shorten(reason, 300)}`, { cause });
  }
}
