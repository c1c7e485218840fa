// A session on an in-memory host of either version, with a provider that bills what it is sent.
import type { ToolCall } from "../../lib/transcript/message.ts"
import type { Driver, HostState, Sent, SessionRecord, SessionState, ToolOutput } from "./driver.ts"
import {
  type Block,
  copied,
  type Part,
  type Stored,
  sharedBlocks,
  type Tokens,
  type ToolState,
  tokensOf,
} from "./wire.ts"

export type { Sent }

export const OVERHEAD = 3000

export type Reply = {
  /** Text is a remark or an answer. */
  parts: (ToolCall | string | { reasoning: string })[]
  error?: "MessageAbortedError" | "APIError"
}

export type MemorySession = SessionState & {
  visible(): Stored[]
  say(text: string, ...others: Partial<Part>[]): Stored
  request(given?: Stored[]): Promise<Sent>
  /** Stores the model's reply to a request. */
  reply(request: Sent, reply: Reply): Stored
  /** Makes a request for each reply, and returns the one that follows them. */
  play(...replies: Reply["parts"][]): Promise<Sent>
  /** Summarises all but the last `tail` messages since the last compaction. */
  compact(tail: number): Promise<Sent>
  /** Undoes all but the first `length` messages. The next prompt deletes the rest. */
  undo(length: number): void
  fork(forkID: string, length?: number): Promise<MemorySession>
  /** The answer to `/dcp …`. */
  command(typed: string): Promise<string>
  use(tool: string, args: object): Promise<ToolOutput>
  idle(): Promise<void>
}

function stateOf({ args: input, result, status, exitCode: exit, media }: ToolCall): ToolState {
  if (status === "running") return { status, input }
  if (status === "failed") return { status: "error", input, error: result }
  const metadata = { exit }
  return { status: "completed", input, output: result, metadata, attachments: [...media], time: {} }
}

export function openSession(host: HostState & Driver, id: string, more: Partial<SessionRecord> = {}): MemorySession {
  const record: SessionRecord = { id, title: id, messages: [], ...more }
  host.sessions.set(id, record)
  let count = 0
  let cached: Block[] = []
  const nextID = (): string => `${id}-${count++}`

  function partOf(made: Reply["parts"][number]): Partial<Part> {
    const metadata = { openai: { itemId: "item" } }
    if (typeof made === "string") return { text: made, metadata }
    if ("reasoning" in made) return { type: "reasoning", text: made.reasoning }
    const call = host.translate(made)
    return { type: "tool", tool: call.tool, callID: call.id, state: stateOf(call), metadata }
  }

  /** A cache that holds as far as two requests agree. */
  function bill(wire: Block[]): Tokens {
    const read = cached.length > 0 ? OVERHEAD + tokensOf(wire.slice(0, sharedBlocks(cached, wire))) : 0
    cached = wire
    return { input: 0, output: 50, reasoning: 0, cache: { read, write: OVERHEAD + tokensOf(wire) - read } }
  }

  const session: MemorySession = {
    id,
    record,
    now: Date.now(),
    pace: 1000,
    agent: "build",
    model: "claude-4",
    add(info, parts) {
      session.now += session.pace
      const message = {
        info: { id: nextID(), sessionID: id, time: { created: session.now }, agent: session.agent, ...info },
        parts: parts.map((part) => ({ id: nextID(), type: "text", ...part })),
      }
      record.messages.push(message)
      return message
    },
    visible: () => host.visible(record),
    say(text, ...others) {
      const { messages, revert } = record
      if (revert) messages.length = messages.findIndex(({ info }) => info.id === revert.messageID)
      record.revert = undefined
      const model = { providerID: "test", modelID: session.model }
      const prompt = session.add({ role: "user", model }, [{ text }, ...others])
      host.prompted(session, prompt)
      return prompt
    },
    request: (given = session.visible()) => host.request(session, given),
    reply({ wire }, { parts, error }) {
      const ending = error ? { error: { name: error } } : { finish: "stop", tokens: bill(wire) }
      const info = { role: "assistant" as const, providerID: "test", modelID: session.model, ...ending }
      return session.add(info, [{ type: "step-start" }, ...parts.map(partOf)])
    },
    async play(...replies) {
      for (const parts of replies) session.reply(await session.request(), { parts })
      return session.request()
    },
    compact(tail) {
      const since = record.messages.slice(record.messages.findLastIndex(({ info }) => info.summary) + 1)
      return host.compact(session, since.slice(Math.max(1, since.length - tail)))
    },
    undo(length) {
      const first = record.messages[length]
      record.revert = first && { messageID: first.info.id }
    },
    async fork(forkID, length = record.messages.length) {
      const messages = copied(record.messages.slice(0, length))
      for (const { info } of messages) info.sessionID = forkID
      const fork = openSession(host, forkID, { messages, metadata: record.metadata })
      await host.forked(session, fork)
      return Object.assign(fork, { now: session.now, agent: session.agent, model: session.model })
    },
    command: (typed) => host.command(session, typed),
    use: (tool, args) => host.use(session, tool, args),
    idle: () => host.idle(session),
  }
  return session
}
