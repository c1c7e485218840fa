// The real engine and store on a host that lives in memory, with a provider that bills what it is sent.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { loadConfig } from "../../lib/config/load.ts"
import { describeCall } from "../../lib/host/actions.ts"
import { OPENCODE_1 } from "../../lib/host/traits.ts"
import { createLog } from "../../lib/log/log.ts"
import type { Model } from "../../lib/providers/model.ts"
import { sentMessages } from "../../lib/pruning/edits.ts"
import type { Cut } from "../../lib/pruning/state.ts"
import { createEngine, type Engine } from "../../lib/session/engine.ts"
import type { Host, Notice } from "../../lib/session/host.ts"
import { createStore } from "../../lib/session/store.ts"
import type { Tool } from "../../lib/tools/tool.ts"
import { argsText } from "../../lib/transcript/args.ts"
import type { Args, Message } from "../../lib/transcript/message.ts"
import { estimateTokens } from "../../lib/transcript/tokens.ts"
import { DIRECTORY } from "./builders.ts"

export const CLAUDE: Model = {
  id: "test/claude",
  tiers: [{ above: 0, input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 }],
  window: 1_000_000,
  usable: 968_000,
  hostCompacts: true,
  local: false,
  cache: "breakpoints",
  reasoning: "optional",
}

const OVERHEAD = 5000

const wordsOf = ({ reasoning = "", text, calls }: Message): string =>
  [reasoning, text, ...calls.map((call) => `${call.tool} ${argsText(call.args)}\n${call.result}`)].join("\n")

const textOf = (messages: readonly Message[]): string => messages.map(wordsOf).join("\n")

export const extendsRequest = (before: readonly Message[], after: readonly Message[]): boolean =>
  before.every((message, at) => after[at] && wordsOf(message) === wordsOf(after[at]))

export type Setup = { options?: object; model?: Partial<Model>; caches?: boolean; host?: Partial<Host> }

export type Conversation = {
  id: string
  home: string
  /** Tests change these between requests. `visibleFrom` stands for a compaction. */
  world: { now: number; agent: string; model: Model; visibleFrom: number; cold: boolean }
  history: Message[]
  requests: Message[][]
  notices: Notice[]
  engine: Engine
  /** Makes the next request, and returns it as the model would get it. */
  request(): Promise<Message[]>
  /** Adds messages to the history. Each step of the model is the reply to a request. */
  play(...messages: Message[]): Promise<void>
  /** Plays the messages, and returns the text of the request that follows them. */
  after(...messages: Message[]): Promise<string>
  rewrites(): number
  use(tool: Tool, args: Args): ReturnType<Tool["run"]>
  cuts(): Promise<Cut[]>
  restart(): void
}

export function conversation({
  options,
  model: overrides,
  caches = true,
  host: hostOverrides,
}: Setup = {}): Conversation {
  const home = mkdtempSync(join(tmpdir(), "secateur-"))
  const history: Message[] = []
  const requests: Message[][] = []
  const notices: Notice[] = []
  const world = { now: 1e12, agent: "build", model: { ...CLAUDE, ...overrides }, visibleFrom: 0, cold: false }
  const host: Host = {
    traits: OPENCODE_1,
    describe: describeCall,
    session: async () => ({}),
    history: async () => ({
      all: history,
      visible: history.slice(world.visibleFrom),
      agent: world.agent,
      model: world.model.id,
    }),
    model: async () => world.model,
    offers: async (tools) => tools,
    markForForks: async () => {},
    notify: async (_, notice) => void notices.push(notice),
    ...hostOverrides,
  }
  const start = () => {
    const config = loadConfig({ directory: home, env: { HOME: home }, options })
    const log = createLog({ enabled: config.settings.debug, directory: join(home, "logs"), now: () => world.now })
    const store = createStore(join(home, "store"), log)
    const toolTokens = { recall: 100, compress: 60 }
    return createEngine({ host, config, store, log, root: DIRECTORY, toolTokens, now: () => world.now })
  }

  function bill(sent: readonly Message[], before: readonly Message[] | undefined): Message["usage"] {
    const size = (messages: readonly Message[]) => OVERHEAD + estimateTokens(textOf(messages))
    const kept = before && caches && !world.cold ? (extendsRequest(before, sent) ? size(before) : OVERHEAD) : 0
    const fresh = size(sent) - kept
    return { input: caches ? 0 : fresh, cacheRead: kept, cacheWrite: caches ? fresh : 0, output: 50, reasoning: 0 }
  }

  const chat: Conversation = {
    id: "ses_test",
    home,
    world,
    history,
    requests,
    notices,
    engine: start(),
    async request(): Promise<Message[]> {
      const messages = history.slice(world.visibleFrom)
      const { edits } = await chat.engine.prune({
        purpose: "step",
        sessionID: chat.id,
        messages,
        agent: world.agent,
        model: world.model.id,
      })
      requests.push(sentMessages(messages, edits))
      return requests.at(-1) as Message[]
    },
    async play(...messages: Message[]): Promise<void> {
      for (const message of messages) {
        world.now += 1000
        const replies = message.author === "model"
        const usage = replies ? bill(await chat.request(), requests.at(-2)) : undefined
        history.push({ ...message, time: world.now, usage, model: replies ? world.model.id : undefined })
      }
    },
    async after(...messages: Message[]): Promise<string> {
      await chat.play(...messages)
      return textOf(await chat.request())
    },
    rewrites: () => requests.filter((request, at) => at > 0 && !extendsRequest(requests[at - 1] ?? [], request)).length,
    use: (tool: Tool, args: Args) =>
      tool.run(args, {
        engine: chat.engine,
        sessionID: chat.id,
        agent: world.agent,
        signal: new AbortController().signal,
        authorize: async () => {},
      }),
    cuts: () => chat.engine.withView(chat.id, (view) => [...view.input.state.cuts.values()]),
    restart() {
      chat.engine.flush()
      chat.engine = start()
    },
  }
  onTestFinished(() => {
    chat.engine.flush()
    rmSync(home, { recursive: true, force: true })
  })
  return chat
}
