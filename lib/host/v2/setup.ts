// The plugin as OpenCode 2 starts it, once for each project directory.

import { sidebarLines } from "../../commands/sidebar.ts"
import { traceOf } from "../../common/errors.ts"
import type { OtherPlugins } from "../../session/host.ts"
import { createDialogs, type Dialogs } from "../dialogs.ts"
import { noOtherPlugins } from "../other-plugins.ts"
import { type CreateExtension, type Started, start } from "../start.ts"
import type { Api } from "./api.ts"
import { CHANNEL } from "./channel.ts"
import { answerTo, registerCommands } from "./commands.ts"
import { createHost } from "./host.ts"
import { hookRejections } from "./rejections.ts"
import { hookRequests } from "./requests.ts"
import { createScreen, type Screen } from "./screen.ts"
import { registerTools } from "./tools.ts"
import { createTurns, followSessions, type Turns } from "./turns.ts"

/** What each part of the adapter is given to register itself with. */
export type ContextV2 = Started & { api: Api; dialogs: Dialogs; screen: Screen; turns: Turns; others: OtherPlugins }

type Extend = (api: Api, screen: Screen, turns: Turns) => CreateExtension

type ChannelInput = { sessionID: string; line: string }

/** Resolves to what unloads the plugin. */
export async function setUp(api: Api, extend: Extend): Promise<(() => void) | undefined> {
  // OpenCode 1 calls this too, with an interface that has no sessions.
  if (!api.session) return undefined
  const { directory, project } = api.location
  const turns = createTurns(api)
  const screen = createScreen(api, (sessionID, toast) => channel.events.emit("toast", { sessionID, ...toast }))
  const others = noOtherPlugins()
  const started = start({
    host: createHost(api, screen, turns, others),
    createExtension: extend(api, screen, turns),
    directory,
    worktree: project.directory,
    options: api.options,
  })
  if (!started) return undefined

  const dialogs = createDialogs((offer) => channel.events.emit("offer", offer))
  const context: ContextV2 = { ...started, api, dialogs, screen, turns, others }
  const channel = await api.rpc.register(CHANNEL, {
    async command(input) {
      const { sessionID, line } = input as ChannelInput
      const text = await answerTo(context, sessionID, line)
      // A standalone process exits with the answer, which would end the turn that the command has started.
      if (text === undefined) await api.session.wait({ sessionID })
      return { text: text ?? "The model has been asked, and its turn is over." }
    },
    sidebar: async (input) => ({ lines: await sidebarLines(context, (input as ChannelInput).sessionID) }),
    async typing() {
      dialogs.typing()
      return {}
    },
    async opened(input) {
      dialogs.opened((input as { id: string }).id)
      return {}
    },
  })
  for (const register of [hookRequests, hookRejections, registerTools, followSessions, registerCommands])
    await register(context)

  const { log, flush } = started.engine
  const unloaded = new AbortController()
  const report = (error: unknown): void => log.error("host", `an event failed: ${traceOf(error)}`)
  turns.follow(unloaded.signal, report).catch(report)
  return () => {
    unloaded.abort()
    flush()
  }
}
