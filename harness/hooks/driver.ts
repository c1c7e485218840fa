// What the in-memory hosts have in common. A session keeps one record of its messages, in OpenCode 1's form, and a
// driver shows that record to the plugin as one version of OpenCode would.
import { sum } from "../../lib/common/numbers.ts"
import type { ToolCall } from "../../lib/transcript/message.ts"
import { MODELS, type ModelName } from "./models.ts"
import type { Block, Part, Stored, Tokens } from "./wire.ts"

export type SessionRecord = {
  id: string
  title: string
  parentID?: string
  metadata?: object
  /** The first message of an undo, which stays stored until the next prompt. */
  revert?: { messageID: string }
  messages: Stored[]
}

export type Outage = "fails" | "throws" | "hangs"

/** What a host knows, whichever version it is. */
export type HostState = {
  directory: string
  sessions: Map<string, SessionRecord>
  /** What each session's commands have answered. */
  answers: Map<string, string>
  /** What goes wrong with the plugin's calls to the host, by the session that they are about. */
  outage(sessionID?: string): Outage | undefined
}

export type SessionState = {
  id: string
  record: SessionRecord
  /** Tests change these between messages. `pace` is the milliseconds from one message to the next. */
  now: number
  pace: number
  agent: string
  model: ModelName
  add(info: Pick<Stored["info"], "role"> & Partial<Stored["info"]>, parts: Partial<Part>[]): Stored
}

export type Sent = {
  /** As the host built it, and as the plugin left it. */
  given: Stored[]
  sent: Stored[]
  wire: Block[]
  system: string
  /** The plugin's tools that the request goes without. */
  withheld: string[]
}

export type ToolOutput = { output: string; attachments: { mime: string; url: string }[] }

export type Driver = {
  /** Whether the host compacts before a request that it expects not to fit, and not only after one that did not. */
  compactsAhead: boolean
  /** Whether the host can clear old results by itself. */
  clearsResults: boolean
  load(options: object): Promise<void>
  /** Tells the plugin that the host is about to exit. */
  flush(): Promise<void>
  /** A call of one of OpenCode 1's tools, as this host's own tool would have it. */
  translate(call: ToolCall): ToolCall
  /** The messages that the next request is built from. */
  visible(record: SessionRecord): Stored[]
  prompted(session: SessionState, prompt: Stored): void
  request(session: SessionState, given: Stored[]): Promise<Sent>
  /** Makes the request for a summary, and stores the summary. `tail` is what the host keeps beside it. */
  compact(session: SessionState, tail: Stored[]): Promise<Sent>
  /** The system prompt of the request for a title, as the plugin leaves it. */
  titlePrompt(session: SessionState): Promise<string>
  forked(source: SessionState, fork: SessionState): Promise<void>
  /** The answer to `/dcp …`. */
  command(session: SessionState, typed: string): Promise<string>
  use(session: SessionState, tool: string, args: object): Promise<ToolOutput>
  idle(session: SessionState): Promise<void>
}

/** A session's children as both versions list them, with the totals of what each was billed. */
export function childrenOf({ sessions }: HostState, id: string): object[] {
  const prices = MODELS["claude-4"].cost
  return [...sessions.values()]
    .filter(({ parentID }) => parentID === id)
    .map(({ messages, ...child }) => {
      const total = (pick: (tokens: Tokens) => number): number =>
        sum(messages.map(({ info }) => (info.tokens ? pick(info.tokens) : 0)))
      const cache = { read: total(({ cache }) => cache.read), write: total(({ cache }) => cache.write) }
      const output = total(({ output }) => output)
      const cost = (cache.read * prices.cache.read + cache.write * prices.cache.write + output * prices.output) / 1e6
      const first = messages[0]?.info
      return { ...child, agent: first?.agent, time: first?.time, cost, tokens: { input: 0, output, cache } }
    })
}
