// What came of playing a task, reckoned in the same way for a simulated host and a real one.
import type { Prompt } from "../provider/prompt.ts"
import { isExtension, type Recorded } from "../provider/traffic.ts"
import type { Progress } from "./reacting-model.ts"
import type { Task } from "./task.ts"

export interface PlayOptions {
  /** The plugin's settings, `{}` for its defaults. Without them the host runs bare. */
  plugin?: object
  /** Plays the task in a sub-agent's session. */
  asChild?: boolean
  /** The model gives up after this many steps. By default, several times what the task can need. */
  stepCap?: number
}

export interface Outcome {
  finished: boolean
  /** Why not. */
  failure?: string
  /** Requests for a step, refused ones included. */
  steps: number
  /** The whole bill of the session: steps and summaries, prompts and output. Sub-agents are not in it. */
  dollars: number
  compactions: number
  /** Steps whose request does not extend the one before, other than after a compaction. */
  rewrites: number
  refetches: number
  /** Prompt tokens: of the largest step that was answered, and of all of them. */
  peakContext: number
  sentTokens: number
  /** The dollars that the plugin says it has saved. */
  claimedSaving?: number
}

export type Billed = Prompt & Pick<Recorded, "kind" | "tokens" | "dollars" | "refusal">

export function stepCapOf({ turns, habits }: Task): number {
  const goals = turns.flatMap((turn) => turn.goals)
  const fetches = new Set(goals.flatMap(({ needs = [] }) => needs.map(({ fetch }) => fetch)))
  return 20 + 3 * (goals.length + Math.ceil(fetches.size / habits.parallelCalls))
}

export function outcomeOf(task: Task, requests: readonly Billed[], progress: Progress): Outcome {
  const answered = requests.filter(({ refusal }) => !refusal)
  const sizes = answered.flatMap(({ kind, tokens }) => (kind === "step" ? [tokens] : []))
  const finished = progress.turnsDone === task.turns.length
  const isRewrite = (request: Billed, before?: Billed): boolean =>
    request.kind === "step" && before?.kind === "step" && !isExtension(before, request)
  return {
    finished,
    failure: finished ? undefined : (progress.gaveUp ?? requests.at(-1)?.refusal?.rule ?? "the host ended the turn"),
    steps: requests.filter(({ kind }) => kind === "step").length,
    dollars: answered.reduce((total, { dollars }) => total + dollars, 0),
    compactions: answered.filter(({ kind }) => kind === "compaction").length,
    rewrites: answered.filter((request, at) => isRewrite(request, answered[at - 1])).length,
    refetches: progress.refetches,
    peakContext: Math.max(0, ...sizes),
    sentTokens: sizes.reduce((total, tokens) => total + tokens, 0),
  }
}

/** The most steps that a task may take with the plugin, given those that it takes without. */
export const allowedSteps = (alone: Outcome): number => Math.floor(1.5 * alone.steps) + 1

/** By how many points the share that the plugin says it has saved exceeds the true one. */
export function claimError(alone: Outcome, { dollars, claimedSaving = 0 }: Outcome): number {
  return 100 * (dollars / alone.dollars - dollars / (dollars + claimedSaving))
}
