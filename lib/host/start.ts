// Puts the engine together for one project, from the environment and a host adapter.

import { join } from "node:path"
import type { CommandExtension } from "../commands/command.ts"
import { dataDirectory, logDirectory } from "../config/files.ts"
import { loadConfig } from "../config/load.ts"
import type { Settings } from "../config/schema.ts"
import { createLog, type Log } from "../log/log.ts"
import { createEngine, type Engine } from "../session/engine.ts"
import type { Host } from "../session/host.ts"
import { createStore } from "../session/store.ts"
import { builtInTools, isSwitchedOff, tokensByTool } from "../tools/built-in.ts"
import type { Tool } from "../tools/tool.ts"
import { type OtherTools, secondName } from "../transcript/tool-names.ts"
import { readDcpCuts } from "./dcp-state.ts"
import type { Rule } from "./permissions.ts"
import { projectRoot } from "./stored.ts"

export const PLUGIN_ID = "opencode-secateur"

/** What an optional feature adds. Its `askingRules` are added unless the user's own rules decide. */
type Extension = CommandExtension & { tools: Tool[]; askingRules: Rule[] }

export type CreateExtension = (settings: Settings, log: Log, otherTools?: OtherTools) => Extension

export type StartOptions = {
  host: Host
  createExtension: CreateExtension
  directory: string
  /** The repository that holds it. */
  worktree: string
  options: unknown
}

export type Started = { engine: Engine; tools: Tool[]; askingRules: Rule[]; extension: CommandExtension }

/** Undefined where the plugin is switched off for every agent. */
export function start({ host, createExtension, directory, worktree, options }: StartOptions): Started | undefined {
  const { env } = process
  const config = loadConfig({ directory, env, options })
  const { settings } = config
  if (isSwitchedOff(settings)) return undefined

  const log = createLog({ enabled: settings.debug, directory: logDirectory(env) })
  for (const problem of config.problems) log.warn("config", problem)
  const store = createStore(join(dataDirectory(env), "secateur"), log)
  const extension = createExtension(settings, log, host.others?.tools)
  const { permission } = settings.compress
  const tools = [...builtInTools(settings), ...extension.tools]
  const asking = permission === "ask" ? ["compress", secondName("compress")] : []
  const compressRules = asking.map((name): Rule => ({ permission: name, pattern: "*", action: "ask" }))
  const askingRules = [...compressRules, ...extension.askingRules]
  const toolTokens = tokensByTool(tools)
  const root = projectRoot(worktree, directory)
  const session: Host["session"] = async (id) => ({
    ...(await host.session(id)),
    inherited: readDcpCuts(dataDirectory(env), id),
  })
  const engine = createEngine({ host: { ...host, session }, config, store, log, root, toolTokens })
  return { engine, tools, askingRules, extension }
}
