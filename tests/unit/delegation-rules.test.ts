// Wildcards, and joining two lists of permission rules.
import fc from "fast-check"
import { expect, test } from "vitest"
import { actionFor, allowsAny, overlap, stricterOf } from "../../lib/delegation/rules.ts"
import { matchesWildcard, offeredUnder, type Rule } from "../../lib/host/permissions.ts"
import { makeAsk } from "../../lib/host/v1/tools.ts"

const rule = (permission: string, pattern: string, action: Rule["action"]): Rule => ({ permission, pattern, action })
const textFrom = (chars: string) => fc.string({ unit: fc.constantFrom(...chars), maxLength: 5 })
const ORDER = ["allow", "ask", "deny"] as const

test("an overlap matches just what both patterns match", () => {
  const property = fc.property(textFrom("ab*?"), textFrom("ab*?"), textFrom("ab"), (a, b, value) => {
    const both = matchesWildcard(value, a) && matchesWildcard(value, b)
    expect(overlap(a, b).some((pattern) => matchesWildcard(value, pattern))).toBe(both)
  })
  fc.assert(property, { seed: 1, numRuns: 5000 })
})

test("joined rules give every request the stricter answer, whatever comes before them", () => {
  const patterns = fc.constantFrom("*", "git *", "git push *", "* --force", "*.env", "src/*", "*.env.*", "git")
  const permissions = fc.constantFrom("*", "bash", "read", "hub_*", "hub_star", "*_star")
  const rules = fc.array(
    fc.tuple(permissions, patterns, fc.constantFrom(...ORDER)).map((parts) => rule(...parts)),
    { maxLength: 8 },
  )
  const values = [
    "git",
    "git log",
    "git push",
    "git push --force",
    "rm --force",
    "src/.env",
    "src/.env.x",
    "a.env",
    "b",
  ]
  const property = fc.property(rules, rules, (parent, child) => {
    const inForce = [...child, ...stricterOf(parent, child)]
    for (const permission of ["bash", "read", "hub_star", "hub_fork", "other"]) {
      for (const value of values) {
        const strictness = [parent, child].map((list) => ORDER.indexOf(actionFor(permission, value, list)))
        expect(actionFor(permission, value, inForce)).toBe(ORDER[Math.max(...strictness)])
      }
    }
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
})

test("a tool that one side denies outright is not brought back by the other side's exception", () => {
  const parent = [rule("*", "*", "allow"), rule("edit", "*", "deny"), rule("edit", "plans/*", "allow")]
  const joined = stricterOf(parent, [rule("*", "*", "deny"), rule("read", "*", "allow")])
  expect(offeredUnder(joined, ["edit", "read"])).toEqual(["read"])
})

test("a server counts as usable where one of its tools is", () => {
  const closed = [rule("*", "*", "deny")]
  expect(allowsAny("hub_*", closed)).toBe(false)
  expect(allowsAny("hub_*", [...closed, rule("hub_star", "*", "ask")])).toBe(true)
})

test.for([
  [undefined, true],
  ["allow", true],
  [{ "*": "allow", bash: "ask" }, true],
  [{ spawn_agent: "allow" }, false],
  [{ "spawn_*": "deny" }, false],
  ["deny", false],
])("with the user's rules %j, whether ours is added is %s", ([permission, added]) => {
  const config = {
    permission,
    agent: { open: { permission: { "*": "allow" } }, shut: { permission: { "*": "deny" } } },
  }
  makeAsk(config, "spawn_agent", "risky")
  const hasOurs = (rules) => rules?.spawn_agent?.risky === "ask"
  expect([config, config.agent.open, config.agent.shut].map((each) => hasOurs(each.permission))).toEqual([
    added,
    added,
    false,
  ])
})
