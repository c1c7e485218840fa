// Starts the plugin behind a client that answers at once, so that only the plugin's own time is measured.

import plugin from "../index.ts"
import { MODEL } from "./history.ts"
import { timed } from "./timing.ts"

export type Bench = {
  /** The time in our hooks for one model request, on messages parsed afresh as the host's are. */
  request(sessionID: string, messages: readonly object[]): Promise<number>
  tool(sessionID: string, name: string, args: object): Promise<unknown>
  command(sessionID: string, line: string): Promise<void>
}

/** `stored` is the history that the client returns. */
export async function startPlugin(stored: readonly object[]): Promise<Bench> {
  const answers: Record<string, (input: { path?: { id: string } }) => unknown> = {
    "session.get": ({ path }) => ({ id: path?.id, title: "Bench", time: { created: 0 } }),
    "session.messages": () => stored,
    "session.children": () => [],
    "session.list": () => [{ id: "ses_bench", title: "Bench", time: { created: 0 } }],
    "config.providers": () => ({ providers: [{ id: MODEL.providerID, models: { [MODEL.id]: MODEL } }] }),
    "app.agents": () => [{ name: "build", mode: "primary", permission: [] }],
  }
  const group = (name: string): object =>
    new Proxy(
      {},
      { get: (_, call: string) => async (input: object) => ({ data: answers[`${name}.${call}`]?.(input) ?? {} }) },
    )
  const client = { session: group("session"), config: group("config"), app: group("app"), tui: group("tui") }
  const hooks = await plugin.server({ client, directory: process.cwd(), worktree: process.cwd() } as never)
  await hooks.config?.({})

  return {
    request(sessionID, messages) {
      const output = { messages: JSON.parse(JSON.stringify(messages)) }
      const input = { sessionID, agent: "build", model: MODEL } as never
      return timed(async () => {
        await hooks["experimental.chat.messages.transform"]?.({}, output)
        await hooks["experimental.chat.system.transform"]?.(input, { system: ["The host's prompt."] })
        await hooks["chat.params"]?.(input, {} as never)
      })
    },
    async tool(sessionID, name, args) {
      const context = { sessionID, agent: "build", abort: new AbortController().signal, ask: async () => {} }
      return hooks.tool?.[name]?.execute(args as never, context as never)
    },
    async command(sessionID, line) {
      const input = { command: "dcp", sessionID, arguments: line }
      // A command answers by throwing the host's HTTP response.
      await hooks["command.execute.before"]?.(input, { parts: [] }).catch((thrown) => {
        const answer = new TextDecoder().decode(thrown.body?.body)
        if (thrown.status !== 200 || answer.includes("The command failed")) throw new Error(`/dcp ${line}: ${answer}`)
      })
    },
  }
}
