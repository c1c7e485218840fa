// The plugin as a simulated host uses it: the real engine and tools. No other file of the workloads imports from lib.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { loadConfig } from "../../lib/config/load.ts"
import { describeCall } from "../../lib/host/actions.ts"
import { OPENCODE_1, OPENCODE_2 } from "../../lib/host/traits.ts"
import { fitCheckpoint } from "../../lib/host/v2/checkpoint.ts"
import { createLog } from "../../lib/log/log.ts"
import { modelFrom } from "../../lib/providers/listing.ts"
import { sentMessages } from "../../lib/pruning/edits.ts"
import { createEngine } from "../../lib/session/engine.ts"
import type { Host } from "../../lib/session/host.ts"
import type { ModelRequest } from "../../lib/session/requests.ts"
import { createStore } from "../../lib/session/store.ts"
import { compressTool } from "../../lib/tools/compress.ts"
import { recallTool } from "../../lib/tools/recall.ts"
import { definitionTokens, inputSchema } from "../../lib/tools/tool.ts"
import type { Message, ToolCall } from "../../lib/transcript/message.ts"
import { modelRef } from "../opencode/config.ts"
import type { Prompt } from "../provider/prompt.ts"
import { DIRECTORY, HOSTS } from "./hosts.ts"
import type { PlayOptions } from "./outcome.ts"
import type { Task } from "./task.ts"

export type { Message, ToolCall as StoredCall }

/** A session as the host stores it. */
export interface History {
  all: Message[]
  /** What the next request is built from. */
  visible: Message[]
  now: number
}

/** A request's messages, and what the plugin adds to its tools and its system prompt. */
export interface Outgoing {
  messages: readonly Message[]
  tools: Prompt["tools"]
  note?: string
}

export interface Plugin {
  prune(purpose: ModelRequest["purpose"], messages: readonly Message[]): Promise<Outgoing>
  recall(args: ToolCall["args"]): Promise<Pick<ToolCall, "result" | "media" | "status">>
  endTurn(): Promise<void>
  claimedSaving(): Promise<number>
  close(): void
}

const TOOLS = [recallTool, compressTool]
const DEFINITIONS = TOOLS.map((tool) => ({
  name: tool.name,
  text: JSON.stringify({ name: tool.name, description: tool.description, input_schema: inputSchema(tool) }),
}))

export function startPlugin(task: Task, history: History, { plugin: options, asChild }: PlayOptions): Plugin {
  const [sessionID, agent] = ["ses_workload", asChild ? "general" : "build"]
  const model = modelFrom({
    id: modelRef(task.model),
    apiName: task.model.id,
    tiers: [{ above: 0, ...task.model.prices }],
    window: task.model.context,
    usable: HOSTS[task.host].usable(task.model),
    anthropicWire: task.model.format === "anthropic",
    interleaved: false,
  })
  const host: Host = {
    traits: task.host === "v1" ? OPENCODE_1 : OPENCODE_2,
    describe: describeCall,
    session: async (id) => (asChild && id === sessionID ? { parentID: "ses_parent" } : {}),
    history: async () => ({ all: [...history.all], visible: [...history.visible], agent, model: model.id }),
    model: async () => model,
    offers: async (tools) => tools,
    markForForks: async () => {},
    notify: async () => {},
  }
  const home = mkdtempSync(join(tmpdir(), "secateur-workload-"))
  const config = loadConfig({ directory: home, env: { HOME: home }, options })
  if (config.problems.length > 0) throw new Error(`The plugin's settings are wrong: ${config.problems.join(" ")}`)
  const now = (): number => history.now
  const log = createLog({ enabled: false, directory: join(home, "logs"), now })
  const store = createStore(join(home, "store"), log)
  const toolTokens = Object.fromEntries(TOOLS.map((tool) => [tool.name, definitionTokens(tool)]))
  const engine = createEngine({ host, config, store, log, root: DIRECTORY, toolTokens, now })

  return {
    async prune(purpose, messages) {
      const {
        edits,
        withheld,
        usable = 0,
      } = await engine.prune({
        sessionID,
        agent,
        model: model.id,
        messages: [...messages],
        purpose,
      })
      return {
        messages: sentMessages(messages, edits).map((message) =>
          message.author === "summary" ? { ...message, text: fitCheckpoint(message.text, usable) } : message,
        ),
        tools: DEFINITIONS.filter(({ name }) => !withheld.includes(name)),
        note: await engine.note(sessionID, agent),
      }
    },
    recall: (args) =>
      recallTool
        .run(args, { engine, sessionID, agent, signal: new AbortController().signal, authorize: async () => {} })
        .then(
          ({ text, media = [] }) => ({ result: text, media, status: "done" }),
          (error: Error) => ({ result: error.message, media: [], status: "failed" }),
        ),
    endTurn: () => engine.endTurn(sessionID),
    async claimedSaving() {
      const sums = await engine.withView(sessionID, ({ input }) => input.billing.ledger.sums)
      return sums.unprunedDollars - sums.dollars
    },
    close() {
      engine.flush()
      rmSync(home, { recursive: true, force: true })
    },
  }
}
