// Obtains the permissions for a spawn, and tells the user what the host's bare prompt is about.

import { whenAborted } from "../common/async.ts"
import { Refusal } from "../common/errors.ts"
import { oneLine, quoted } from "../common/escape.ts"
import { counted } from "../common/format.ts"
import type { Log } from "../log/log.ts"
import { listed } from "./choose.ts"
import type { ChildPlan, Clearance } from "./plan-child.ts"
import type { DelegationHost } from "./port.ts"

/** The tool call that wants a child. */
export type Caller = {
  sessionID: string
  agent: string
  callID?: string
  signal: AbortSignal
  authorize(about: Pick<Clearance, "permission" | "pattern">): Promise<void>
}

/** Rejects where the answer is no, with the host's own error, and where there is none or `stopped` fires. */
export type Approve = (plan: ChildPlan, caller: Caller, stopped: AbortSignal) => Promise<void>

const PROMPT_CHARS = 200
/** An approval that the host remembers comes back sooner than this, and needs no notice. */
const NOTICE_DELAY_MS = 150
const OUTCOME_MS = 3000

const describe = ({ name, agent, prompt, model, tools, servers }: ChildPlan): string[] => [
  `Start the sub-agent ${quoted(name)} (${oneLine(agent)})?`,
  `Prompt: ${oneLine(prompt, PROMPT_CHARS)}`,
  `Model: ${oneLine(model)}`,
  `Tools: ${listed(tools)}`,
  `MCP servers: ${listed(servers)}`,
]

export function createApprovals(host: DelegationHost, seconds: number, log: Log): Approve {
  /** In the order of the host's prompts, of which the user sees a session's first. */
  let questions: { sessionID: string; plan: ChildPlan }[] = []
  const warn = (error: unknown): void => log.warn("delegation", `approval: ${error}`)

  function showFirst(sessionID: string, otherwise = ""): void {
    const [first, ...rest] = questions.filter((question) => question.sessionID === sessionID)
    const more = rest.length > 0 ? [`${rest.length} more waiting.`] : []
    const text = first ? [...describe(first.plan), ...more].join("\n") : otherwise
    host.show(sessionID, text, first ? seconds * 1000 : OUTCOME_MS).catch(warn)
  }

  async function ask(plan: ChildPlan, clearance: Clearance, caller: Caller, stopped: AbortSignal): Promise<void> {
    const { sessionID, callID } = caller
    const question = { sessionID, plan }
    const expired = AbortSignal.timeout(seconds * 1000)
    let [shown, outcome] = [false, "was approved"]
    const notice = setTimeout(() => {
      shown = true
      showFirst(sessionID)
    }, NOTICE_DELAY_MS)
    questions.push(question)
    try {
      const silence = whenAborted(expired).then(() => `nobody approved it within ${counted(seconds, "second")}`)
      const reason = await Promise.race([caller.authorize(clearance), silence, whenAborted(stopped)])
      if (reason) throw notStarted(plan, reason)
    } catch (error) {
      outcome = "was not started"
      if (callID && (expired.aborted || stopped.aborted)) await host.withdraw(sessionID, callID).catch(warn)
      throw error
    } finally {
      clearTimeout(notice)
      questions = questions.filter((other) => other !== question)
      if (shown || questions.length > 0) showFirst(sessionID, `The sub-agent ${quoted(plan.name)} ${outcome}.`)
    }
  }

  return async (plan, caller, stopped) => {
    for (const clearance of plan.clearances) {
      if (stopped.aborted) break
      await (clearance.asks ? ask(plan, clearance, caller, stopped) : caller.authorize(clearance))
    }
    if (stopped.aborted) throw notStarted(plan, stopped.reason)
  }
}

const notStarted = ({ name }: ChildPlan, reason: string): Refusal =>
  new Refusal(`The spawn of ${quoted(name)} was cancelled: ${reason}. Nothing was started.`)
