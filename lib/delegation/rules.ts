// Combines lists of permission rules, so that a child can never do more than its parent may.

import { formsOf, matchesWildcard, type Rule } from "../host/permissions.ts"

const STRICTNESS = { allow: 0, ask: 1, deny: 2 }

/** What the host assumes where no rule matches. */
const UNRULED: Rule = { permission: "*", pattern: "*", action: "ask" }

export function actionFor(permission: string, value: string, rules: readonly Rule[]): Rule["action"] {
  const matches = (rule: Rule): boolean =>
    matchesWildcard(permission, rule.permission) && matchesWildcard(value, rule.pattern)
  return (rules.findLast(matches) ?? UNRULED).action
}

/** Whether anything at all may be done under a permission, or under one of several such as `github_*`. */
export function allowsAny(permission: string, rules: readonly Rule[]): boolean {
  const decisive = rules.findLast((rule) =>
    rule.action === "deny"
      ? rule.pattern === "*" && matchesWildcard(permission, rule.permission)
      : overlap(permission, rule.permission).length > 0,
  )
  return decisive?.action !== "deny"
}

/** Without the rules that a later one with the same scope, or with every scope, overrides. */
function withoutOverridden(rules: readonly Rule[]): Rule[] {
  const scopeOf = ({ permission, pattern }: Rule): string => JSON.stringify([permission, pattern])
  const last = new Map(rules.map((rule, at) => [scopeOf(rule), at]))
  const start = last.get(scopeOf(UNRULED)) ?? 0
  return rules.filter((rule, at) => at >= start && last.get(scopeOf(rule)) === at)
}

function meet(a: Rule, b: Rule): Rule[] {
  const action = STRICTNESS[a.action] > STRICTNESS[b.action] ? a.action : b.action
  return overlap(a.permission, b.permission).flatMap((permission) =>
    overlap(a.pattern, b.pattern).map((pattern) => ({ permission, pattern, action })),
  )
}

/**
 * One list that gives every request the stricter of the two lists' answers. Appending one list's denies to the other
 * would lose its exceptions, and appending its asks would soften the other's denies. So every pair of rules meets,
 * in order: the last pair that matches a request is made of each list's own last match.
 */
export function stricterOf(first: readonly Rule[], second: readonly Rule[]): Rule[] {
  const inner = withoutOverridden([UNRULED, ...second])
  const pairs = withoutOverridden([UNRULED, ...first]).flatMap((a) => inner.flatMap((b) => meet(a, b)))
  // The host offers a tool unless its last rule denies it outright, so a needless narrow deny would bring it back.
  const isNeedless = (rule: Rule, at: number, all: Rule[]): boolean =>
    rule.action === "deny" && rule.pattern !== "*" && !allowsAny(rule.permission, all.slice(0, at))
  return withoutOverridden(pairs).filter((rule, at, all) => !isNeedless(rule, at, all))
}

function overlapOfForms(a: string, b: string): string[] {
  const known = new Map<string, string[]>()
  const after = (char: string, rests: string[]): string[] =>
    rests.map((rest) => (char === "*" && rest.startsWith("*") ? rest : char + rest))

  function compute(i: number, j: number): string[] {
    const [x, y] = [a[i], b[j]]
    if (x === undefined && y === undefined) return [""]
    if (x === "*" && y === "*") return after("*", [...from(i + 1, j), ...from(i, j + 1)])
    // A star ends here, or takes the other side's next character.
    if (x === "*") return [...from(i + 1, j), ...(y === undefined ? [] : after(y, from(i, j + 1)))]
    if (y === "*") return [...from(i, j + 1), ...(x === undefined ? [] : after(x, from(i + 1, j)))]
    if (x === undefined || y === undefined || (x !== y && x !== "?" && y !== "?")) return []
    return after(x === "?" ? y : x, from(i + 1, j + 1))
  }

  function from(i: number, j: number): string[] {
    const patterns = known.get(`${i} ${j}`) ?? [...new Set(compute(i, j))]
    known.set(`${i} ${j}`, patterns)
    return patterns
  }

  return from(0, 0)
}

/** Patterns that together match just what both `a` and `b` match. */
export function overlap(a: string, b: string): string[] {
  if (a === "*" || a === b) return [b]
  if (b === "*") return [a]
  return [...new Set(formsOf(a).flatMap((one) => formsOf(b).flatMap((other) => overlapOfForms(one, other))))]
}
