// A scripted model that reacts to each request: it works through a task's goals, and first fetches whatever a goal
// needs that the request does not show. It knows only the request and its own progress.
import { call } from "../opencode/calls.ts"
import type { Prompt } from "../provider/prompt.ts"
import type { Reply, ToolCall } from "../provider/reply.ts"
import { createSight, pagesToRecall, referencesTo } from "./sight.ts"
import type { Goal, Need, Task, Turn } from "./task.ts"
import { prose } from "./workspace.ts"

const SUMMARY_HEADING = "## Work State"

/** The model's answer to the host's request for a summary. */
export const SUMMARY = { text: [SUMMARY_HEADING, ...prose("Summary", 600)].join("\n") } satisfies Reply

export interface Progress {
  /** The turns whose goals were all met. */
  turnsDone: number
  /** Calls made to see again what it had been shown, by `recall` or otherwise. */
  refetches: number
  /** Why it stopped short. */
  gaveUp?: string
}

export interface ReactingModel {
  progress: Readonly<Progress>
  /** The script for one turn. Turns are played in order. */
  scriptFor(turn: Turn): (request: Prompt) => Reply
}

export function createReactingModel({ habits }: Task, stepCap: number): ReactingModel {
  const progress: Progress = { turnsDone: 0, refetches: 0 }
  const sight = createSight()
  /** The fetches that it has made or had no need to make. A file keeps its `fetch` through the model's own edits. */
  const met = new Set<ToolCall>()
  /** References that turned out to hold another text than the one that was needed. */
  const wrongReferences = new Map<Need, Set<string>>()
  let steps = 0

  function recallsFor(need: Need, request: Prompt): ToolCall[] {
    if (!request.tools.some(({ name }) => name === "recall")) return []
    const wrong = wrongReferences.get(need) ?? new Set()
    wrongReferences.set(need, wrong)
    for (const ref of referencesTo(need.subject, request).filter((each) => !wrong.has(each))) {
      const pages = pagesToRecall(ref, request)
      if (pages.length > 0) return pages.map((page) => call("recall", page > 1 ? { ref, page } : { ref }))
      wrong.add(ref)
    }
    return []
  }

  /** For what no call can bring back, a model makes do with the host's summary. Without one it is stuck. */
  function callsFor(need: Need, request: Prompt): ToolCall[] {
    const recalls = !need.fetch || (habits.prefersRecall && !need.changed) ? recallsFor(need, request) : []
    if (recalls.length > 0) return recalls
    if (need.fetch) return [need.fetch]
    if (!request.blocks.some(({ kind, text }) => kind === "text" && text.includes(SUMMARY_HEADING))) {
      progress.gaveUp = `nothing brings back ${need.subject}`
    }
    return []
  }

  function fetchMissing({ needs = [] }: Goal, request: Prompt): ToolCall[] {
    const calls: ToolCall[] = []
    for (const need of needs) {
      if (calls.length === habits.parallelCalls) break
      const more = sight.shows(need.lines) ? [] : callsFor(need, request).slice(0, habits.parallelCalls - calls.length)
      if (!need.fetch || met.has(need.fetch)) progress.refetches += more.length
      if (need.fetch) met.add(need.fetch)
      calls.push(...more)
    }
    return calls
  }

  function reply(said: readonly string[], calls?: ToolCall[]): Reply {
    const reasoning = prose(`Thought ${steps}`, habits.reasoningTokens).join("\n")
    return { reasoning: reasoning || undefined, text: said.join("\n") || undefined, calls }
  }

  function scriptFor(turn: Turn): (request: Prompt) => Reply {
    const goals = [...turn.goals]
    let done = false
    return (request) => {
      steps += 1
      if (done) return reply(["Nothing is left to do."])
      if (steps > stepCap) progress.gaveUp ??= `not done in ${stepCap} steps`
      sight.look(request)
      const said: string[] = []
      for (let goal = goals[0]; goal; goal = goals[0]) {
        const fetches = progress.gaveUp ? [] : fetchMissing(goal, request)
        if (progress.gaveUp) return reply(["I give up."])
        if (fetches.length > 0) return reply(said, fetches)
        goals.shift()
        if (goal.text) said.push(goal.text)
        if (goal.calls) return reply(said, goal.calls)
      }
      done = true
      progress.turnsDone += 1
      return reply([...said, "That is done."])
    }
  }

  return { progress, scriptFor }
}
