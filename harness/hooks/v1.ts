// OpenCode 1 in memory: a client for the plugin's `server`, and calls to the hooks that it returns.
import plugin from "../../index.ts"
import { publishing, signalIn } from "../../lib/host/v1/channel.ts"
import {
  childrenOf,
  type Driver,
  type HostState,
  type SessionRecord,
  type SessionState,
  type ToolOutput,
} from "./driver.ts"
import { AGENTS, BUILD_PROMPT, MODELS, SUMMARY, TITLE_PROMPT } from "./models.ts"
import { copied, type Part, type Stored, SUMMARY_RESULT_CHARS, wireOf } from "./wire.ts"

type Hook = (input: object, output?: object) => Promise<void>
type Hooks = { [name: string]: Hook } & {
  tool: Record<string, { execute(args: object, context: object): Promise<string | ToolOutput> }>
}
type Asked = {
  path: { id: string }
  body: { metadata: object; parts: Stored["parts"]; sessionID: string; text: string }
}

export type V1Driver = Driver & {
  call(hook: string, input: object, output?: object): Promise<void>
  emit(type: string, properties: object): Promise<void>
  /** The messages as the transform hook leaves them. */
  transformed(given: Stored[]): Promise<Stored[]>
  /** The lines that the plugin gives a TUI's sidebar. */
  sidebar(session: SessionState): Promise<string[]>
}

function clientOf(host: HostState, published: object[]): object {
  const { sessions, answers } = host
  const route =
    (answer: (asked: Asked) => unknown) =>
    async (asked: Asked): Promise<object> => {
      const outage = host.outage(asked?.path?.id)
      if (outage === "hangs") return new Promise(() => {})
      if (outage === "throws") throw new Error("connection refused")
      return outage ? { error: { name: "UnknownError" } } : { data: answer(asked) }
    }
  return {
    session: {
      get: route(({ path }) => sessions.has(path.id) && { ...sessions.get(path.id), messages: undefined }),
      update: route(({ path, body }) => Object.assign(sessions.get(path.id) ?? {}, body)),
      messages: route(({ path }) => [...(sessions.get(path.id)?.messages ?? [])]),
      prompt: route(({ path, body }) => answers.set(path.id, `${body.parts[0]?.text}`) && {}),
      message: route(() => ({ parts: [] })),
      list: route(() => [...sessions.values()].map((session) => ({ ...session, time: { created: 0 } }))),
      children: route(({ path }) => childrenOf(host, path.id)),
      status: route(() => ({})),
      abort: route(() => true),
    },
    app: { agents: route(() => AGENTS) },
    config: { providers: route(() => ({ providers: [{ id: "test", models: MODELS }] })) },
    tui: { showToast: route(() => true), publish: route(({ body }) => published.push(body)) },
    // A note is stored as a code block.
    _client: { patch: route(({ body }) => answers.set(body.sessionID, body.text.replace(/^`+\n|\n`+$/g, "")) && {}) },
  }
}

/** The last compaction, the tail that it kept, and all that followed. */
function visible({ messages }: SessionRecord): Stored[] {
  const end = messages.findLastIndex(({ info }) => info.summary)
  if (end < 0) return [...messages]
  const tailStart = messages.findIndex(({ info }) => info.id === messages[end - 1]?.parts[0]?.tail_start_id)
  const tail = tailStart < 0 ? [] : messages.slice(tailStart, end - 1)
  return [...messages.slice(end - 1, end + 1), ...tail, ...messages.slice(end + 1)]
}

/** The host takes the request's tools from a map on the newest user message. */
function withheldIn(sent: readonly Stored[]): string[] {
  const tools = sent.findLast(({ info }) => info.role === "user")?.info.tools ?? {}
  return Object.entries(tools).flatMap(([name, offered]) => (offered ? [] : name))
}

export function driveV1(host: HostState): V1Driver {
  let hooks: Hooks
  const published: { type: string }[] = []
  const call: V1Driver["call"] = async (hook, input, output) => hooks[hook]?.(input, output)
  const emit: V1Driver["emit"] = (type, properties) => call("event", { event: { type, properties } })

  async function transformed(given: Stored[]): Promise<Stored[]> {
    const messages = copied(given)
    await call("experimental.chat.messages.transform", {}, { messages })
    return messages
  }

  async function systemOf({ id }: SessionState, prompt: string): Promise<string> {
    const system = [prompt]
    await call("experimental.chat.system.transform", { sessionID: id }, { system })
    return system.join("\n")
  }

  return {
    compactsAhead: false,
    clearsResults: true,
    call,
    emit,
    transformed,
    visible,
    async sidebar({ id }) {
      const { type, properties } = publishing({ kind: "askSidebar", sessionID: id }).body
      await emit(type, properties)
      return published.map(signalIn).findLast((signal) => signal?.kind === "sidebar")?.lines ?? []
    },
    async load(options) {
      const input = { client: clientOf(host, published), directory: host.directory, worktree: host.directory }
      hooks = (await plugin.server(input as never, { ...options })) as unknown as Hooks
      await call("config", {})
    },
    flush: () => call("dispose", {}),
    translate: (made) => made,
    prompted() {},
    async request(session, given) {
      const sent = await transformed(given)
      const system = await systemOf(session, BUILD_PROMPT)
      await call("chat.params", { sessionID: session.id, model: MODELS[session.model], agent: session.agent })
      return { given, sent, wire: wireOf(sent), system, withheld: withheldIn(sent) }
    },
    async compact({ id, record, model: modelID, add }, tail) {
      const given = visible(record).filter((message) => !tail.includes(message))
      await call("experimental.session.compacting", { sessionID: id })
      const sent = await transformed(given)
      const model = { providerID: "test", modelID }
      const asked = add({ role: "user", model }, [{ type: "compaction", tail_start_id: tail[0]?.info.id }])
      add({ role: "assistant", summary: true, finish: "stop", parentID: asked.info.id }, [{ text: SUMMARY }])
      return { given, sent, wire: wireOf(sent, SUMMARY_RESULT_CHARS), system: "", withheld: [] }
    },
    titlePrompt: (session) => systemOf(session, TITLE_PROMPT),
    forked: (_, fork) => emit("session.created", { info: fork.record }),
    async command({ id }, typed) {
      const parts: Partial<Part>[] = []
      const input = { command: "dcp", sessionID: id, arguments: typed }
      host.answers.delete(id)
      // A command that has been answered ends in a throw.
      await call("command.execute.before", input, { parts }).catch(() => undefined)
      return host.answers.get(id) ?? parts[0]?.text ?? ""
    },
    async use({ id, agent }, tool, args) {
      const context = { sessionID: id, agent, abort: new AbortController().signal, ask: async () => {} }
      const result = await hooks.tool[tool]?.execute(args, context)
      return typeof result === "object" ? result : { output: `${result}`, attachments: [] }
    },
    idle: ({ id }) => emit("session.idle", { sessionID: id }),
  }
}
