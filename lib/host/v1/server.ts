// The plugin as OpenCode 1 starts it, once for each project directory.

import type { Hooks, PluginInput } from "@opencode-ai/plugin"
import type { Event } from "@opencode-ai/sdk/v2"
import { traceOf } from "../../common/errors.ts"
import type { Log } from "../../log/log.ts"
import { type CreateExtension, type Started, start } from "../start.ts"
import { commandHooks, sidebarHooks } from "./commands.ts"
import { inToolFiles } from "./earlier-tools.ts"
import { createHost, type HostV1 } from "./host.ts"
import { lifecycleHooks, rejectionHooks, warningHooks } from "./lifecycle.ts"
import { requestHooks } from "./requests.ts"
import { toolHooks } from "./tools.ts"

/** What each group of hooks is given. `toolFiles` are those of our tools' names that the user's own tools have. */
export type ContextV1 = Started & { host: HostV1; toolFiles: string[] }

type Server = (input: PluginInput, options?: unknown) => Promise<Hooks>

/** The server must not wait for the client, which waits for the start-up that waits for us. */
export const createServer =
  (extend: (host: HostV1) => CreateExtension): Server =>
  async ({ client, directory, worktree }, options) => {
    const host = createHost(client, directory)
    const started = start({ host, createExtension: extend(host), directory, worktree, options })
    if (!started) return {}
    const names = started.tools.map(({ name }) => name)
    const context = { ...started, host, toolFiles: inToolFiles(names, directory, worktree, process.env) }
    const announcing: Hooks = { event: async ({ event }) => host.announce(event as Event) }
    const groups = [requestHooks, rejectionHooks, toolHooks, lifecycleHooks, commandHooks, sidebarHooks, warningHooks]
    return joinHooks([announcing, ...groups.map((hooksOf) => hooksOf(context))], started.engine.log)
  }

type Hook = (...args: unknown[]) => Promise<void>

/** In these a throw is the message: it refuses a write, or ends a command before the model is called. */
const MAY_THROW = new Set(["tool.execute.before", "command.execute.before"])

/** Joins groups of hooks into the one set that the host takes. Errors are logged, since it would end the turn on one. */
function joinHooks(groups: readonly Hooks[], log: Log): Hooks {
  const names = new Set(groups.flatMap((hooks) => Object.keys(hooks)).filter((name) => name !== "tool"))
  const joined = [...names].map((name): [string, Hook] => {
    const hooks = groups.flatMap((each) => (each as Record<string, Hook | undefined>)[name] ?? [])
    const run: Hook = async (...args) => {
      for (const hook of hooks) {
        try {
          await hook(...args)
        } catch (error) {
          if (MAY_THROW.has(name)) throw error
          log.error("host", `${name} failed: ${traceOf(error)}`)
        }
      }
    }
    return [name, run]
  })
  return {
    ...Object.fromEntries(joined),
    // The host reads this after the config hook, which can change it.
    get tool() {
      return Object.assign({}, ...groups.map((hooks) => hooks.tool))
    },
  }
}
