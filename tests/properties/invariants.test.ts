// The ten invariants, over generated sessions that run through the real adapter of each OpenCode version.
import fc from "fast-check"
import { describe, expect, test } from "vitest"
import type { MemoryHost } from "../../harness/hooks/host.ts"
import { MODELS, TITLE_PROMPT } from "../../harness/hooks/models.ts"
import { OVERHEAD, openSession } from "../../harness/hooks/session.ts"
import { driveV1 } from "../../harness/hooks/v1.ts"
import { driveV2 } from "../../harness/hooks/v2/driver.ts"
import {
  callsOf,
  isCall,
  isExtension,
  type Stored,
  type Tokens,
  textOfWire,
  tokensOf,
  wireOf,
} from "../../harness/hooks/wire.ts"
import * as checks from "./invariants.ts"
import { type Exchange, hostFor, play } from "./play.ts"
import { runs, timeout } from "./runs.ts"
import { type Scenario, scenario } from "./scenarios.ts"

const CHECKS = {
  "1. between commits each request extends the last, across restarts and forks": checks.appendOnly,
  "2. whatever was cut, recall returns as it was": checks.nothingLost,
  "3. every cut call shows, and its marker says nothing untrue": checks.cutsShow,
  "4. what is protected is never cut": checks.protectionsHold,
  "5. no words are put in anyone's mouth": checks.noWordsInMouth,
  "6. the request stays valid": checks.staysValid,
  "9. nothing brings back more than fits": checks.neverOverflows,
  "every line of a tidied result can be read in the request": checks.staysReadable,
  "a commit never makes the request larger": checks.commitsShrink,
}

function reached(exchange: Exchange): string[] {
  const { before, after, last, wire, model, agent, forSummary, sessionID, recalled, given, sent } = exchange
  const text = textOfWire(wire)
  const commits = after.commits > before.commits
  const staying = new Set(sent.flatMap(({ info, parts }) => (parts.some(isCall) ? info.id : [])))
  const cases = {
    "a folded run": given.some(({ info, parts }) => parts.some(isCall) && !staying.has(info.id)),
    "a digest after a result": /\n\n\[pruned \w+ #[\w-]+; recall by/.test(text),
    "a pointer to a result": /same as (?:at this place )?in your/.test(text),
    "a pointer to written text": text.includes("the text of your"),
    "a loop said once": text.includes(" more times]"),
    "a reminder": text.includes("a note from the pruning plugin"),
    "a commit under bound reasoning": commits && MODELS[model].reasoning === "bound",
    "a commit under required reasoning": commits && MODELS[model].reasoning === "required",
    "a commit without recall": commits && agent === "forgetful",
    "cuts undone": after.cuts.length < before.cuts.length,
    "cuts restored": before.cuts.length < (last?.after.cuts.length ?? 0),
    "a fork with cuts": last?.sessionID !== sessionID && after.cuts.length > 0,
    "a summary of cuts": forSummary && text.includes("[pruned"),
    "an image recalled": [...(recalled?.values() ?? [])].some(({ images }) => images.length > 0),
  }
  return [
    ...Object.keys(cases).filter((name) => cases[name as keyof typeof cases]),
    ...after.cuts.map((cut) => cut.reason),
  ]
}

const without = (given: Scenario, unwanted: (happening: Scenario["happenings"][number]) => boolean): Scenario => ({
  ...given,
  happenings: given.happenings.filter((happening) => !unwanted(happening)),
})

const SCENARIOS = 45

describe.each([
  ["OpenCode 1", driveV1],
  ["OpenCode 2", driveV2],
])("%s", (_, drive) => {
  async function onHost<Result>(
    given: Scenario,
    use: (host: MemoryHost) => Promise<Result>,
    settings = {},
  ): Promise<Result> {
    const host = await hostFor(drive, given, settings)
    return use(host).finally(host.close)
  }

  /** The properties share their scenarios, so each is played once and judged by all. */
  const verdicts = new Map<string, Promise<Map<string, string[]>>>()
  const coverage = new Map<string, number>()

  function verdictOn(given: Scenario) {
    const key = JSON.stringify(given)
    const verdict =
      verdicts.get(key) ??
      onHost(given, (host) => play(host, given, "main")).then((all) => {
        for (const name of new Set(all.flatMap(reached))) coverage.set(name, (coverage.get(name) ?? 0) + 1)
        const faultsBy = (check: checks.Check) =>
          all.flatMap((exchange, at) => [...check(exchange, all)].map((fault) => `request ${at}: ${fault}`))
        return new Map(Object.entries(CHECKS).map(([name, check]) => [name, faultsBy(check).slice(0, 3)]))
      })
    verdicts.set(key, verdict)
    return verdict
  }

  test.each(Object.keys(CHECKS))("%s", { timeout }, async (name) => {
    const holds = async (given: Scenario) => void expect((await verdictOn(given)).get(name)).toEqual([])
    await fc.assert(fc.asyncProperty(scenario, holds), runs(SCENARIOS))
  })

  test("the scenarios reach every kind of cut and of trouble", { timeout }, async () => {
    await fc.assert(
      fc.asyncProperty(scenario, async (given) => void (await verdictOn(given))),
      runs(SCENARIOS),
    )
    // Fourteen cases above, and eight reasons for a cut.
    expect([...coverage.keys()]).toHaveLength(22)
  })

  test("7. sub-agents are left alone unless the user opts in, and hidden agents get no note", { timeout }, async () => {
    const holds = (given: Scenario) =>
      onHost(given, async (host) => {
        const all = await play(host, given, "child", "parent")
        for (const { given: built, wire, system, sent, forSummary, before } of all) {
          expect(forSummary || isExtension(wireOf(built), wire)).toBe(true)
          expect(system).not.toContain("[pruned")
          expect(callsOf(sent)).toHaveLength(callsOf(built).length)
          expect(before.cuts).toEqual([])
        }
        expect(all.at(-1)?.withheld).toEqual(["recall", "compress"])
        await host.flush()
        expect(host.stored("meter", "child")).toBeUndefined()
        const primary = openSession(host, "parent")
        primary.say("Hello.")
        expect((await primary.request()).system).toContain("[pruned")
        expect(await host.titlePrompt(primary)).toBe(TITLE_PROMPT)
      })
    await fc.assert(fc.asyncProperty(scenario, holds), runs(6))
  })

  test("7. in a sub-agent that the user opts in for, the other invariants hold", { timeout }, async () => {
    let cuts = 0
    async function holdsOn(host: MemoryHost, given: Scenario) {
      const all = await play(host, given, "child", "parent")
      cuts += all.at(-1)?.after.cuts.length ?? 0
      expect(all.at(-1)?.system).toContain("[pruned")
      expect(Object.values(CHECKS).flatMap((check) => all.flatMap((exchange) => [...check(exchange, all)]))).toEqual([])
    }
    const holds = (given: Scenario) => onHost(given, (host) => holdsOn(host, given), { subagents: { prune: true } })
    await fc.assert(fc.asyncProperty(scenario, holds), runs(6))
    expect(cuts).toBeGreaterThan(0)
  })

  test("8. a session sends what it would send alone, however others interleave", { timeout }, async () => {
    const running = scenario.map((given) => without(given, ({ type }) => type === "restart"))
    const holds = async (one: Scenario, other: Scenario) => {
      const alone = await onHost(one, (host) => play(host, one, "one"))
      const [together] = await onHost(one, (host) =>
        Promise.all([play(host, one, "one"), play(host, other, "other"), play(host, other, "child", "one")]),
      )
      const differing = alone.findIndex(
        ({ wire, system }, at) => system !== together[at]?.system || textOfWire(wire) !== textOfWire(together[at].wire),
      )
      expect(differing).toBe(-1)
    }
    await fc.assert(fc.asyncProperty(running, running, holds), runs(3))
  })

  test("10. the figures match the provider's bill and a run with no plugin", { timeout }, async () => {
    const comparable = scenario.map((given) => ({
      ...without(given, ({ type }) => type !== "step"),
      model: "claude-4" as const,
    }))
    const holds = (given: Scenario) =>
      onHost(given, async (host) => {
        const all = await play(host, given, "main")
        await host.flush()
        const { sums, tidied } = host.stored("meter", "main").ledger
        const total = (size: (exchange: Exchange) => number) => all.reduce((sum, each) => sum + size(each), 0)
        const dollars = total(({ reply }) => {
          const { output, cache } = (reply as Stored).info.tokens as Tokens
          return (15 * output + 0.3 * cache.read + 3.75 * cache.write) / 1e6
        })
        expect(sums).toMatchObject({ requests: all.length, sent: total(({ wire }) => OVERHEAD + tokensOf(wire)) })
        expect(sums.dollars).toBeCloseTo(dollars, 6)
        // Our own note and tools are part of the overhead, and would not be sent with no plugin.
        const paired = total(({ given: built }) => OVERHEAD + tokensOf(wireOf(built)))
        expect(sums.unpruned).toBeLessThan(1.02 * paired)
        expect(sums.unpruned).toBeGreaterThan(0.9 * paired - 400 * all.length)
        const savedNothing = tidied === 0 && all.every(({ after }) => after.commits === 0)
        if (savedNothing) expect(sums.unprunedDollars).toBeLessThan(sums.dollars)
      })
    await fc.assert(fc.asyncProperty(comparable, holds), runs(8))
  })
})
