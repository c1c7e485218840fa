// Plays a task on a simulated host, with the real engine or with no plugin, in a fraction of a second.
import { modelRef } from "../opencode/config.ts"
import { translateCall } from "../opencode/project.ts"
import { v1 } from "../opencode/v1/driver.ts"
import { v2 } from "../opencode/v2/driver.ts"
import type { Prompt } from "../provider/prompt.ts"
import type { Reply, ToolCall } from "../provider/reply.ts"
import { DIRECTORY } from "./hosts.ts"
import { allowedSteps, type Outcome, outcomeOf, type PlayOptions, stepCapOf } from "./outcome.ts"
import { type History, type Message, type StoredCall, startPlugin } from "./plugin.ts"
import { createReactingModel } from "./reacting-model.ts"
import { COMPACTIONS, type SimulatedSession } from "./simulated-compaction.ts"
import { createTools } from "./simulated-tools.ts"
import { createWire } from "./simulated-wire.ts"
import type { Task } from "./task.ts"

const DRIVERS = { v1, v2 }

/** Short enough for every cache to stay warm. */
const MESSAGE_MS = 10_000

const MOST_REFUSALS_IN_A_ROW = 3

function startSession(task: Task, options: PlayOptions): SimulatedSession {
  const history: History = { all: [], visible: [], now: Date.UTC(2026, 0, 1) }
  return {
    task,
    history,
    wire: createWire(task),
    plugin: options.plugin && startPlugin(task, history, options),
    append(content) {
      history.now += MESSAGE_MS
      const message: Message = { time: history.now, media: [], calls: [], directory: DIRECTORY, ...content }
      history.all.push(message)
      history.visible.push(message)
      return message
    },
  }
}

export async function simulate(task: Task, options: PlayOptions = {}): Promise<Outcome> {
  const session = startSession(task, options)
  const { history, wire, plugin, append } = session
  const compaction = COMPACTIONS[task.host]
  const runBuiltIn = createTools(task)
  const model = createReactingModel(task, options.stepCap ?? stepCapOf(task))

  async function run(call: ToolCall, id: string): Promise<StoredCall> {
    const { name: tool, input: args } = translateCall(call, DRIVERS[task.host])
    const result = plugin && !call.builtIn ? await plugin.recall(args) : runBuiltIn(call)
    return { id, tool, args, media: [], status: "done", ...result }
  }

  /** The step as it was stored, or undefined where the request was refused. */
  async function step(script: (request: Prompt) => Reply): Promise<Message | undefined> {
    const outgoing = (await plugin?.prune("step", history.visible)) ?? { messages: history.visible, tools: [] }
    let reply: Reply = {}
    const answer = wire.send("step", wire.promptFor(outgoing), (request) => {
      reply = script(request)
      return reply
    })
    if (!answer) return undefined
    const calls: StoredCall[] = []
    for (const call of reply.calls ?? []) calls.push(await run(call, `call_${history.all.length}_${calls.length}`))
    const { text = "", thoughts, usage } = answer
    return append({ author: "model", text, reasoning: thoughts[0], calls, usage, model: modelRef(task.model) })
  }

  async function playTurn(script: (request: Prompt) => Reply): Promise<void> {
    for (let refusals = 0; refusals < MOST_REFUSALS_IN_A_ROW; ) {
      const compacts = refusals > 0 || compaction.isDue(session)
      if (compacts && !(await compaction.compact(session, refusals > 0))) return
      const stored = await step(script)
      refusals = stored ? 0 : refusals + 1
      const goesOn = compaction.checksAfterAnswer && !compacts && compaction.isDue(session)
      if (stored?.calls.length === 0 && !goesOn) return
    }
  }

  try {
    for (const [at, turn] of task.turns.entries()) {
      if (model.progress.turnsDone < at) break
      append({ author: "user", text: turn.prompt })
      await playTurn(model.scriptFor(turn))
      await plugin?.endTurn()
    }
    return { ...outcomeOf(task, wire.requests, model.progress), claimedSaving: await plugin?.claimedSaving() }
  } finally {
    plugin?.close()
  }
}

export interface Paired {
  alone: Outcome
  /** Absent where the task cannot be finished even with no plugin. */
  pruned?: Outcome
}

/** Plays a task with no plugin and then with it, stopping a loop soon after it has taken more steps than allowed. */
export async function simulatePair(task: Task, { plugin = {}, asChild }: PlayOptions = {}): Promise<Paired> {
  const alone = await simulate(task, { asChild })
  if (!alone.finished) return { alone }
  return { alone, pruned: await simulate(task, { plugin, asChild, stepCap: 2 * allowedSteps(alone) }) }
}
