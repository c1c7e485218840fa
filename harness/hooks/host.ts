// The plugin's real OpenCode 1 hooks, started on a client that lives in memory and a home that is thrown away.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import plugin from "../../index.ts"
import { AGENTS, MODELS } from "./models.ts"
import type { Stored } from "./wire.ts"

const PROJECT = "/project"

export type SessionRecord = { id: string; title: string; parentID?: string; metadata?: object; messages: Stored[] }

type Hook = (input: object, output?: object) => Promise<void>
type ToolResult = string | { output: string; attachments: { mime: string; url: string }[] }
type Hooks = { [name: string]: Hook } & {
  tool: Record<string, { execute(args: object, context: object): Promise<ToolResult> }>
}
type Asked = { path: { id: string }; body: { metadata: object; parts: Stored["parts"] } }

export type Outage = "fails" | "throws" | "hangs"

export async function startHost(options: object = {}) {
  const home = mkdtempSync(join(tmpdir(), "secateur-"))
  const sessions = new Map<string, SessionRecord>()
  /** What each session's commands have answered. */
  const answers = new Map<string, string>()

  const route =
    (answer: (asked: Asked) => unknown) =>
    async (asked: Asked): Promise<object> => {
      const outage = host.outage(asked?.path?.id)
      if (outage === "hangs") return new Promise(() => {})
      if (outage === "throws") throw new Error("connection refused")
      return outage ? { error: { name: "UnknownError" } } : { data: answer(asked) }
    }
  const client = {
    session: {
      get: route(({ path }) => sessions.has(path.id) && { ...sessions.get(path.id), messages: undefined }),
      update: route(({ path, body }) => Object.assign(sessions.get(path.id) ?? {}, body)),
      messages: route(({ path }) => [...(sessions.get(path.id)?.messages ?? [])]),
      prompt: route(({ path, body }) => answers.set(path.id, `${body.parts[0]?.text}`) && {}),
      list: route(() => [...sessions.values()]),
      children: route(() => []),
      status: route(() => ({})),
      abort: route(() => true),
    },
    app: { agents: route(() => AGENTS) },
    config: { providers: route(() => ({ providers: [{ id: "test", models: MODELS }] })) },
    tui: { showToast: route(() => true) },
  }

  async function load(): Promise<Hooks> {
    const outside = process.env
    process.env = { HOME: home, USERPROFILE: home }
    const input = { client, directory: host.directory, worktree: host.directory }
    const starting = plugin.server(input as never, options)
    process.env = outside
    const hooks = (await starting) as unknown as Hooks
    await hooks.config?.({})
    return hooks
  }

  const store = join(home, ".local", "share", "opencode", "secateur")
  const host = {
    home,
    store,
    sessions,
    answers,
    directory: PROJECT,
    hooks: {} as Hooks,
    /** What goes wrong with the client's calls, by the session that they are about. */
    outage: (_sessionID?: string): Outage | undefined => undefined,
    call: async (hook: string, input: object, output?: object) => host.hooks[hook]?.(input, output),
    emit: (type: string, properties: object) => host.call("event", { event: { type, properties } }),
    fileOf: (shelf: "state" | "meter", id: string) => join(store, shelf, `${id}.json`),
    stored(shelf: "state" | "meter", id: string) {
      const file = host.fileOf(shelf, id)
      return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined
    },
    flush: () => host.call("dispose", {}),
    /** `meanwhile` runs while no process is up. */
    async restart(meanwhile?: () => void) {
      await host.flush()
      meanwhile?.()
      host.hooks = await load()
    },
    async close() {
      await host.flush()
      rmSync(home, { recursive: true, force: true })
    },
  }
  host.hooks = await load()
  return host
}

export type MemoryHost = Awaited<ReturnType<typeof startHost>>
