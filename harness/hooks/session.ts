// A session on the in-memory host, which builds and bills its requests as OpenCode 1 does.
import type { ToolCall } from "../../lib/transcript/message.ts"
import type { MemoryHost, SessionRecord } from "./host.ts"
import { MODELS, type ModelName } from "./models.ts"
import { type Block, type Part, type Stored, sharedBlocks, type ToolState, tokensOf, wireOf } from "./wire.ts"

export const OVERHEAD = 3000
const SUMMARY_RESULT_CHARS = 2000

export type Sent = {
  /** As the host built it, and as the plugin left it. */
  given: Stored[]
  sent: Stored[]
  wire: Block[]
  system: string
}

export type Reply = {
  /** Text is a remark or an answer. */
  parts: (ToolCall | string | { reasoning: string })[]
  error?: "MessageAbortedError" | "APIError"
}

function stateOf({ args: input, result, status, exitCode: exit, media, carriesInstructions }: ToolCall): ToolState {
  if (status === "running") return { status, input }
  if (status === "failed") return { status: "error", input, error: result }
  const metadata = { exit, loaded: carriesInstructions ? ["AGENTS.md"] : [] }
  return { status: "completed", input, output: result, metadata, attachments: [...media], time: {} }
}

/** The host loads fresh messages for each request. */
const copied = (messages: readonly Stored[]): Stored[] =>
  messages.map(({ info, parts }) => ({
    info: { ...info },
    parts: parts?.map((part) => (part?.state ? { ...part, state: { ...part.state } } : part && { ...part })),
  }))

export function openSession(host: MemoryHost, id: string, more: Partial<SessionRecord> = {}) {
  const record: SessionRecord = { id, title: id, messages: [], ...more }
  host.sessions.set(id, record)
  let count = 0
  let cached: Block[] = []
  const nextID = () => `${id}-${count++}`

  function add(info: Pick<Stored["info"], "role"> & Partial<Stored["info"]>, parts: Partial<Part>[]): Stored {
    session.now += session.pace
    const message = {
      info: { id: nextID(), sessionID: id, time: { created: session.now }, agent: session.agent, ...info },
      parts: parts.map((part) => ({ id: nextID(), type: "text", ...part })),
    }
    record.messages.push(message)
    return message
  }

  function partOf(made: Reply["parts"][number]): Partial<Part> {
    const metadata = { openai: { itemId: "item" } }
    if (typeof made === "string") return { text: made, metadata }
    if ("reasoning" in made) return { type: "reasoning", text: made.reasoning }
    return { type: "tool", tool: made.tool, callID: made.id, state: stateOf(made), metadata }
  }

  /** A cache that holds as far as two requests agree. */
  function bill(wire: Block[]) {
    const read = cached.length > 0 ? OVERHEAD + tokensOf(wire.slice(0, sharedBlocks(cached, wire))) : 0
    cached = wire
    return { input: 0, output: 50, reasoning: 0, cache: { read, write: OVERHEAD + tokensOf(wire) - read } }
  }

  function visible(): Stored[] {
    const { messages } = record
    const end = messages.findLastIndex(({ info }) => info.summary)
    if (end < 0) return [...messages]
    const tailStart = messages.findIndex(({ info }) => info.id === messages[end - 1]?.parts[0]?.tail_start_id)
    const tail = tailStart < 0 ? [] : messages.slice(tailStart, end - 1)
    return [...messages.slice(end - 1, end + 1), ...tail, ...messages.slice(end + 1)]
  }

  async function transformed(given: Stored[]): Promise<Stored[]> {
    const messages = copied(given)
    await host.call("experimental.chat.messages.transform", {}, { messages })
    return messages
  }

  const session = {
    id,
    record,
    /** Tests change these between messages. `pace` is the milliseconds from one message to the next. */
    now: Date.now(),
    pace: 1000,
    agent: "build",
    model: "claude-4" as ModelName,
    add,
    visible,
    say: (text: string, ...others: Partial<Part>[]) =>
      add({ role: "user", model: { providerID: "test", modelID: session.model } }, [{ text }, ...others]),
    async system(prompt = "You write code."): Promise<string> {
      const system = [prompt]
      await host.call("experimental.chat.system.transform", { sessionID: id }, { system })
      return system.join("\n")
    },
    transformed,
    async request(given = visible()): Promise<Sent> {
      const sent = await transformed(given)
      const system = await session.system()
      await host.call("chat.params", { sessionID: id, model: MODELS[session.model], agent: session.agent })
      return { given, sent, wire: wireOf(sent), system }
    },
    /** Stores the model's reply to a request. */
    reply({ wire }: Sent, { parts, error }: Reply): Stored {
      const ending = error ? { error: { name: error } } : { finish: "stop", tokens: bill(wire) }
      const info = { role: "assistant" as const, providerID: "test", modelID: session.model, ...ending }
      return add(info, [{ type: "step-start" }, ...parts.map(partOf)])
    },
    /** Makes a request for each reply, and returns the one that follows them. */
    async play(...replies: Reply["parts"][]): Promise<Sent> {
      for (const parts of replies) session.reply(await session.request(), { parts })
      return session.request()
    },
    /** Summarises all but the last `tail` messages since the last compaction. */
    async compact(tail: number): Promise<Sent> {
      const since = record.messages.slice(record.messages.findLastIndex(({ info }) => info.summary) + 1)
      const kept = since.slice(Math.max(1, since.length - tail))
      const given = visible().filter((message) => !kept.includes(message))
      await host.call("experimental.session.compacting", { sessionID: id })
      const sent = await transformed(given)
      const model = { providerID: "test", modelID: session.model }
      const asked = add({ role: "user", model }, [{ type: "compaction", tail_start_id: kept[0]?.info.id }])
      add({ role: "assistant", summary: true, finish: "stop", parentID: asked.info.id }, [{ text: "So far, so good." }])
      return { given, sent, wire: wireOf(sent, SUMMARY_RESULT_CHARS), system: "" }
    },
    async fork(forkID: string, length = record.messages.length) {
      const messages = copied(record.messages.slice(0, length))
      for (const { info } of messages) info.sessionID = forkID
      const fork = openSession(host, forkID, { messages, metadata: record.metadata })
      await host.emit("session.created", { info: fork.record })
      return Object.assign(fork, { now: session.now, agent: session.agent, model: session.model })
    },
    /** The answer to `/dcp …`. */
    async command(typed: string): Promise<string> {
      host.answers.delete(id)
      const parts: Partial<Part>[] = []
      const input = { command: "dcp", sessionID: id, arguments: typed }
      // A command that has been answered ends in a throw.
      await host.call("command.execute.before", input, { parts }).catch(() => undefined)
      return host.answers.get(id) ?? parts[0]?.text ?? ""
    },
    async use(tool: "recall" | "compress", args: object) {
      const context = { sessionID: id, agent: session.agent, abort: new AbortController().signal, ask: async () => {} }
      const result = await host.hooks.tool[tool]?.execute(args, context)
      return typeof result === "object" ? result : { output: `${result}`, attachments: [] }
    },
    idle: () => host.emit("session.idle", { sessionID: id }),
  }
  return session
}

export type MemorySession = ReturnType<typeof openSession>
