// OpenCode 2 in memory: the interface that the plugin's `setup` is given, and calls to what it registers there.
import { EventEmitter, on } from "node:events"
import { setImmediate } from "node:timers/promises"
import plugin from "../../../index.ts"
import { childrenOf, type Driver, type HostState, type Sent, type SessionRecord, type SessionState } from "../driver.ts"
import { AGENTS, BUILD_PROMPT, MODELS, SUMMARY, TITLE_PROMPT } from "../models.ts"
import { callsOf, type Stored, SUMMARY_RESULT_CHARS, textOfWire, wireOf } from "../wire.ts"
import {
  type HostMessage,
  hostID,
  type RequestMessage,
  readRequest,
  requestMessages,
  storedMessage,
  translate,
} from "./messages.ts"
import { serveMessages } from "./sqlite.ts"

type Note = Extract<HostMessage, { type: "synthetic" }>
type Hook = (request: object) => Promise<void>
type Command = { name: string; execute(input: object): Promise<void> }
type Content = { type: "text"; text: string } | { type: "file"; mime: string; uri: string }
type Tool = { name: string; description: string; execute(args: object, call: object): Promise<{ content: Content[] }> }

/** What the host keeps of a session beside its record. */
type Details = {
  agent?: string
  model?: { providerID: string; id: string }
  fork?: { sessionID: string }
  time: { busy?: number; idle?: number }
  /** Notes wait here until the next prompt. */
  inbox: Note[]
}

/** The window is such that `usable` is left once the host has set aside 15% of it, or 16,000 tokens if that is more. */
const LISTED_MODELS = Object.values(MODELS).map(({ id, providerID, api, limit, cost, usable }) => ({
  id,
  providerID,
  modelID: id,
  package: api.npm,
  limit: { context: Math.max(usable + 16_000, Math.floor(usable / 0.85)), output: limit.output },
  cost: [cost],
}))

const LISTED_AGENTS = AGENTS.map(({ name, hidden, permission: rules }) => ({
  id: name,
  hidden,
  permissions: rules.map(({ permission, pattern, action }) => ({
    action: permission,
    resource: pattern,
    effect: action,
  })),
}))

/** The last summary and all that followed it. */
function visible({ messages }: SessionRecord): Stored[] {
  const start = messages.findLastIndex(({ info }) => info.summary)
  return messages.slice(Math.max(0, start))
}

/** Before it builds a request, the host fails each call that has been left running. */
function failStaleCalls(messages: readonly Stored[]): void {
  for (const part of callsOf(messages).filter(({ state }) => state.status === "running")) {
    part.state = { status: "error", input: part.state.input, error: `Tool execution interrupted: ${part.tool}` }
  }
}

/** What the plugin has registered since it was loaded. */
class Registry<Entry extends { name: string }> extends Map<string, Entry> {
  add(entry: Entry): void {
    this.set(entry.name, entry)
  }

  transform = async (edit: (editor: this) => void): Promise<void> => edit(this)
}

export function driveV2(host: HostState): Driver {
  const events = new EventEmitter()
  const hooks = new Map<string, Hook>()
  const tools = new Registry<Tool>()
  const commands = new Registry<Command>()
  const details = new Map<string, Details>()
  /** The notes that were delivered with each prompt, and the messages that ended a turn, by the record's ids. */
  const notesBefore = new Map<string, Note[]>()
  const turnEnds = new Set<string>()
  let unload: (() => void) | undefined
  let notesWritten = 0

  function detailsOf(sessionID: string): Details {
    const own = details.get(sessionID) ?? { time: {}, inbox: [] }
    details.set(sessionID, own)
    return own
  }

  function recordOf(sessionID: string): SessionRecord {
    const record = host.sessions.get(sessionID)
    if (!record) throw new Error(`Session not found: ${sessionID}`)
    return record
  }

  function infoOf(sessionID: string): object {
    const { messages, revert, ...record } = recordOf(sessionID)
    const { inbox: _, ...own } = detailsOf(sessionID)
    const undone = messages.find(({ info }) => info.id === revert?.messageID)
    return {
      ...record,
      ...own,
      location: { directory: host.directory },
      revert: undone && { messageID: hostID(undone) },
    }
  }

  const storedOf = (messages: readonly Stored[]): HostMessage[] =>
    messages.flatMap((message) => {
      const { id, time } = message.info
      const idle: HostMessage = { id: `${hostID(message)}_idle`, time, type: "idle", outcome: "succeeded" }
      return [...(notesBefore.get(id) ?? []), storedMessage(message), ...(turnEnds.has(id) ? [idle] : [])]
    })

  /** Nothing waits for the plugin's listeners, so this gives them the time to finish. */
  async function emit(type: string, sessionID: string): Promise<void> {
    events.emit("event", { type, data: { sessionID } })
    await setImmediate()
  }

  async function* subscribe({ signal }: { signal: AbortSignal }): AsyncIterable<unknown> {
    try {
      for await (const [event] of on(events, "event", { signal })) yield event
    } catch (error) {
      if (!signal.aborted) throw error
    }
  }

  const route =
    <Input extends { sessionID: string }>(answer: (input: Input) => unknown) =>
    async (input: Input): Promise<unknown> => {
      const outage = host.outage(input?.sessionID)
      if (outage === "hangs") return new Promise(() => {})
      if (outage) throw new Error("The host failed")
      return answer(input)
    }

  const apiWith = (options: object): object => ({
    options,
    app: { channel: "latest" },
    location: { directory: host.directory, project: { id: "project", directory: host.directory } },
    session: {
      hook: async (name: string, hook: Hook) => void hooks.set(name, hook),
      get: route(({ sessionID }) => infoOf(sessionID)),
      list: route(({ parentID }: { sessionID: string; parentID: string }) => ({ data: childrenOf(host, parentID) })),
      // No outage reaches this: the host builds each request from the same query, so without it there is no request.
      context: async ({ sessionID }: { sessionID: string }) => storedOf(visible(recordOf(sessionID))),
      synthetic: route(({ sessionID, text, description, metadata }: Note & { sessionID: string }) => {
        const id = `msg_note${notesWritten++}`
        detailsOf(sessionID).inbox.push({ id, time: { created: Date.now() }, type: "synthetic", text, metadata })
        host.answers.set(sessionID, `${description}`)
      }),
    },
    agent: { list: route(() => ({ data: LISTED_AGENTS })), transform: async () => {} },
    model: { list: route(() => ({ data: LISTED_MODELS })) },
    plugin: { list: route(() => ({ data: [] })) },
    permission: { assert: async () => {} },
    tool: {
      transform: tools.transform,
      hook: async () => {},
      list: async () => [...tools.values()].map((tool) => ({ ...tool, id: tool.name })),
    },
    command: { transform: commands.transform },
    rpc: { register: async () => ({ events: { emit: async () => {} } }) },
    event: { subscribe },
  })

  async function send(hook: string, session: SessionState, messages: Stored[], prompt = BUILD_PROMPT): Promise<Sent> {
    failStaleCalls(messages)
    const built = (message: Stored): RequestMessage[] => requestMessages(message, session.model)
    const notes = ({ info }: Stored): RequestMessage[] =>
      (notesBefore.get(info.id) ?? []).map(({ id, text }) => ({ id, role: "user", content: [{ type: "text", text }] }))
    const request = {
      sessionID: session.id,
      agent: session.agent,
      model: { providerID: "test", id: session.model },
      system: [{ type: "text", text: prompt }],
      messages: messages.flatMap((message) => [...notes(message), ...built(message)]),
      tools: Object.fromEntries([...tools].map(([name, { description }]) => [name, { description }])),
    }
    await hooks.get(hook)?.(request)
    const sent = readRequest(request.messages, messages)
    return {
      given: readRequest(messages.flatMap(built), messages),
      sent,
      wire: wireOf(sent),
      system: request.system.map(({ text }) => text).join("\n"),
      withheld: [...tools.keys()].filter((name) => !request.tools[name] && !name.startsWith("secateur_")),
    }
  }

  return {
    compactsAhead: true,
    clearsResults: false,
    translate,
    visible,
    async load(options) {
      for (const registered of [hooks, tools, commands]) registered.clear()
      serveMessages((sessionID) => storedOf(recordOf(sessionID).messages))
      unload = await plugin.setup(apiWith(options) as never)
    },
    flush: async () => unload?.(),
    prompted({ id, agent, model, now }, prompt) {
      const own = Object.assign(detailsOf(id), { agent, model: { providerID: "test", id: model }, time: { busy: now } })
      notesBefore.set(prompt.info.id, own.inbox.splice(0))
      void emit("session.execution.started", id)
    },
    request: (session, given) => send("context", session, given),
    /** The request holds the tail too. Afterwards the tail is only shortened text, which is sent with the summary. */
    async compact(session, tail) {
      const sent = await send("compaction", session, visible(session.record))
      const recent = textOfWire(wireOf(tail, SUMMARY_RESULT_CHARS))
      session.add({ role: "assistant", summary: true, recent }, [{ text: SUMMARY }])
      return sent
    },
    titlePrompt: async (session) => (await send("title", session, [], TITLE_PROMPT)).system,
    forked(source, fork) {
      const { agent, model } = detailsOf(source.id)
      Object.assign(detailsOf(fork.id), { agent, model, fork: { sessionID: source.id } })
      return emit("session.forked", fork.id)
    },
    async command({ id }, text) {
      host.answers.delete(id)
      await commands.get("dcp")?.execute({ sessionID: id, prompt: { text } })
      return host.answers.get(id) ?? ""
    },
    async use({ id, agent }, name, args) {
      const call = { sessionID: id, agent, messageID: "msg", id: "call", signal: new AbortController().signal }
      const { content = [] } = (await tools.get(name)?.execute(args, call)) ?? {}
      return {
        output: content.flatMap((item) => (item.type === "text" ? item.text : [])).join("\n"),
        attachments: content.flatMap((item) => (item.type === "file" ? { mime: item.mime, url: item.uri } : [])),
      }
    },
    idle({ id, record, now }) {
      turnEnds.add(`${record.messages.at(-1)?.info.id}`)
      detailsOf(id).time = { idle: now }
      return emit("session.execution.succeeded", id)
    },
  }
}
