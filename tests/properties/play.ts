// Plays a scenario through the real hooks, and records each request with what is needed to judge it.
import { AsyncLocalStorage } from "node:async_hooks"
import { rmSync } from "node:fs"
import { call, code, failed } from "../../harness/core/builders.ts"
import type { Driver, HostState } from "../../harness/hooks/driver.ts"
import { type MemoryHost, startHostWith } from "../../harness/hooks/host.ts"
import { MODELS, type ModelName } from "../../harness/hooks/models.ts"
import { type MemorySession, OVERHEAD, openSession, type Reply, type Sent } from "../../harness/hooks/session.ts"
import { callsOf, type Stored, tokensOf, wireOf } from "../../harness/hooks/wire.ts"
import type { Cut } from "../../lib/pruning/state.ts"
import { type Recalled, recallListed } from "./markers.ts"
import { callFrom, type Happening, imageOf, PROTECTED, type Scenario } from "./scenarios.ts"

export type State = { cuts: Cut[]; commits: number; editedAt: number; reminders: unknown[] }

export type Exchange = Sent & {
  sessionID: string
  forSummary: boolean
  model: ModelName
  agent: string
  /** The request before, even across a fork. */
  last?: Exchange
  /** Goes up whenever the host changes its own prefix. */
  era: number
  before: State
  after: State
  reply?: Stored
  /** What each reference in the request recalls, where that was tried. */
  recalled?: Map<string, Recalled>
}

const NO_STATE: State = { cuts: [], commits: 0, editedAt: 0, reminders: [] }

/** Each session that is played has its own time, so that others cannot change what it sends. */
const clock = new AsyncLocalStorage<() => number>()
const realNow = Date.now
Date.now = () => clock.getStore()?.() ?? realNow()

export const hostFor = (drive: (state: HostState) => Driver, { schedule, reminds }: Scenario, more = {}) =>
  startHostWith(drive, {
    schedule,
    protectedTools: [PROTECTED.tool],
    protectedFilePatterns: ["*.env"],
    compress: reminds ? { maxContextLimit: 6000 } : {},
    ...more,
  })

type Of<Type> = Extract<Happening, { type: Type }>

export function play(host: MemoryHost, scenario: Scenario, id: string, parentID?: string): Promise<Exchange[]> {
  const leftAlone = () => parentID !== undefined && !host.stored("state", id)
  let session: MemorySession = Object.assign(openSession(host, id, { parentID }), { now: 1e12, model: scenario.model })
  const exchanges: Exchange[] = []
  let last: Exchange | undefined
  let [era, names, audits] = [0, 0, false]
  const name = () => `${id}n${names++}z`
  const stateNow = (): State => host.stored("state", session.id) ?? NO_STATE

  async function exchange(making: () => Promise<Sent>, forSummary = false): Promise<Exchange> {
    const before = stateNow()
    const { model, agent, id: sessionID } = session
    const made: Exchange = {
      ...(await making()),
      sessionID,
      forSummary,
      model,
      agent,
      era,
      last,
      before,
      after: stateNow(),
    }
    host.outage = () => undefined
    if (audits && !leftAlone()) made.recalled = await recallListed(session, made.sent)
    audits = false
    exchanges.push(made)
    if (!forSummary) last = made
    return made
  }

  async function compact(wanted: number) {
    // Steps that share their time and their call's id are told apart by order, so the tail does not start among them.
    const times = session.record.messages.map(({ info }) => info.time.created)
    const tail = times.filter((time) => time > (times.at(-wanted - 1) ?? 0)).length
    session.pace = 1000
    await exchange(() => session.compact(tail), true)
    session.say("Carry on.")
    era++
    audits = true
  }

  function isFull(): boolean {
    if (last?.era !== era) return false
    const added = host.compactsAhead ? wireOf(session.visible().slice(last.given.length)) : []
    return OVERHEAD + tokensOf([...last.wire, ...added]) >= MODELS[session.model].usable
  }

  async function step(reply: Reply): Promise<Stored> {
    if (isFull()) await compact(2)
    const made = await exchange(session.request)
    made.reply = session.reply(made, reply)
    session.pace = 1000
    return made.reply
  }

  function work({ calls, reasoning, remarkTokens }: Of<"step">): Reply {
    const parts = calls.flatMap((plan, at) => [
      ...(reasoning === "beforeEach" || (reasoning === "first" && at === 0) ? [{ reasoning: code(name(), 150) }] : []),
      ...(remarkTokens > 0 && at === 0 ? [`Next ${code(name(), remarkTokens)}`] : []),
      callFrom(plan, name()),
    ])
    return { parts }
  }

  /** The tool runs while its own call is stored as running. */
  async function useTool(tool: "recall" | "compress", args: Record<string, unknown>) {
    if (leftAlone() || (tool === "recall" && session.agent !== "build")) return
    const made = call(tool, args, "", { id: name() })
    const [part] = callsOf([await step({ parts: [{ reasoning: name() }, { ...made, status: "running" }] })])
    const state = await session.use(tool, args).then(
      ({ output, attachments }) => ({ status: "completed", input: args, output, attachments }),
      (error) => ({ status: "error", input: args, error: error.message }),
    )
    const { messages } = session.record
    const running = messages.pop() as Stored
    messages.push({
      ...running,
      parts: running.parts.map((each) => (each === part ? { ...each, state } : each)) as never,
    })
  }

  async function detour({ detour, turnsBack }: Of<"turn">) {
    const { messages } = session.record
    const prompts = messages.flatMap(({ info, parts }, at) => (info.role === "user" && parts[0]?.text ? [at] : []))
    const length = (turnsBack > 0 ? prompts.at(-turnsBack) : undefined) ?? messages.length
    if (detour === "none" || parentID || (detour === "hostPrune" && !host.clearsResults)) return
    audits = true
    if (detour === "hostPrune" || length < messages.length) era++
    if (detour === "undo") session.undo(length)
    else if (detour === "fork") session = await session.fork(name(), length)
    else {
      messages.slice(0, -12).forEach((message, at) => {
        const parts = message.parts.map((part) =>
          part.state?.output && part.tool !== "skill"
            ? { ...part, state: { ...part.state, time: { compacted: 1 } } }
            : part,
        )
        messages[at] = { ...message, parts }
      })
    }
  }

  async function turn(given: Of<"turn">) {
    const { ending, pauses, attaches, atOnce, model, agent, command, pick } = given
    const aborted = failed(call("bash", { command: name() }, "", { id: name() }), "Tool execution aborted")
    if (ending === "answer") await step({ parts: [{ reasoning: code(name(), 100) }, `Done: ${name()}`] })
    else await step({ parts: ["Let me", aborted], error: ending === "abort" ? "MessageAbortedError" : "APIError" })
    await session.idle()
    const typed = command?.replace("#", `${pick}`)
    const detoursFirst = pick % 2 === 1
    if (detoursFirst) await detour(given)
    if (typed) await session.command(typed)
    if (!detoursFirst) await detour(given)
    if ((model ?? session.model) !== session.model || agent !== session.agent) era++
    Object.assign(session, { agent, model: model ?? session.model, pace: pauses ? 7_200_000 : atOnce ? 0 : 1000 })
    session.say(`Now ${name()}`, ...(attaches ? [{ type: "file", ...imageOf(name()) }] : []))
    if (pauses) session.pace = 1000
  }

  async function happen(next: Happening) {
    if (next.type === "step" && next.atOnce) session.pace = 0
    if (next.type === "step") await step(work(next))
    else if (next.type === "turn") await turn(next)
    else if (next.type === "compaction") await compact(next.tail)
    else if (next.type === "recall") await useTool("recall", { ref: next.pick })
    else if (next.type === "compress") {
      const summary = next.summarises ? `Finished ${name()}` : undefined
      await useTool("compress", { refs: `${next.from}-${next.from + next.span}`, summary })
    } else {
      await host.restart(() => next.losesMeter && rmSync(host.fileOf("meter", session.id), { force: true }))
      if (next.clientFails && !next.losesMeter && last?.era === era) host.outage = () => "fails"
      await step({ parts: [{ reasoning: name() }, call("bash", { command: name() }, "ok", { id: name() })] })
    }
  }

  return clock.run(
    () => session.now,
    async () => {
      session.say(`Please ${name()}`)
      for (const next of scenario.happenings) await happen(next)
      audits = true
      await step({ parts: ["All done."] })
      await session.idle()
      return exchanges
    },
  )
}
