// Registers our tools with OpenCode 1, and the permission rules that make them ask.

import type { Hooks, ToolContext, ToolDefinition } from "@opencode-ai/plugin"
import type { Config } from "@opencode-ai/sdk/v2"
import { prunesSubAgent } from "../../config/resolve.ts"
import type { Engine } from "../../session/engine.ts"
import { inputSchema, type Tool } from "../../tools/tool.ts"
import { nameInForce, secondName } from "../../transcript/tool-names.ts"
import { guardAgainstMarkers } from "../marker-guard.ts"
import { isOurs, knownPruner, otherNames, underBothNames } from "../other-plugins.ts"
import { authorizer, decidesAbout, EXPLORE_AGENT, matchesWildcard } from "../permissions.ts"
import { FULL_TEXT_KEY } from "../stored.ts"
import { definedBy } from "./earlier-tools.ts"
import type { ContextV1 } from "./server.ts"

function definitionOf(tool: Tool, engine: Engine): ToolDefinition {
  return {
    description: tool.description,
    // Plain JSON Schema, which the host passes on unchecked, so that the tool can be forgiving.
    args: tool.parameters as unknown as ToolDefinition["args"],
    async execute(args, context: ToolContext & { callID?: string }) {
      const { sessionID, agent, callID, abort: signal } = context
      const authorize = authorizer(tool, signal, ({ permission, pattern, always }) =>
        context.ask({ permission, patterns: [pattern], always: [always], metadata: {} }),
      )
      const run = { engine, sessionID, agent, callID, signal, authorize }
      const { text, media = [], fullText } = await tool.run(args ?? {}, run)
      if (media.length === 0 && fullText === undefined) return text
      const attachments = media.map(({ mime, url }) => ({ type: "file" as const, mime, url }))
      return { output: text, attachments, metadata: { [FULL_TEXT_KEY]: fullText } }
    },
  }
}

/** An earlier plugin may reword a description, but the host passes our very parameters on. */
const describes = (tool: Tool, shown: { description: string; jsonSchema?: { properties?: object } }): boolean =>
  shown.description === tool.description ||
  Object.values(shown.jsonSchema?.properties ?? {}).some((parameter) =>
    Object.values(tool.parameters).includes(parameter),
  )

/**
 * The host takes each plugin's tools once, and gives a name to the last that claims it. So we leave a name to a
 * tool file or an earlier plugin that seems to have it. A later one takes it by itself, and for that case each tool is
 * registered under its second name too, which stays out of requests until it is needed.
 */
export function toolHooks({ engine, host: { others }, tools, toolFiles, askingRules }: ContextV1): Hooks {
  let registered = tools
  /** Those of our tools that the host has listed so far, and the tools of others that it has. */
  const [listed, met] = [new Set<string>(), new Set<string>()]

  function meetPlugins(specs: string[]): void {
    others.names = otherNames(specs)
    for (const name of toolFiles) others.tools.set(name, "")
    registered = tools.map((tool) => ({ ...tool, name: nameInForce(tool.name, others.tools) }))
    if (others.names.length === 0) return
    registered = underBothNames(tools)
    const names = tools.map(({ name }) => name)
    const earlier = specs.slice(0, Math.max(0, specs.findIndex(isOurs)))
    const pruner = knownPruner(others)
    if (pruner) engine.standDown(pruner)
    for (const name of pruner ? ["compress"] : definedBy(earlier, names)) others.tools.set(name, "")
    registered = registered.filter(({ name }) => !others.tools.has(name))
  }

  function meetTool(name: string, description: string): void {
    if (met.has(name)) return
    met.add(name)
    if (!listed.has(name) && registered.some((tool) => tool.name === name)) {
      others.problems.push(
        `Secateur's ${name} tool hides another of that name. List Secateur before the plugin that has it, or rename that tool.`,
      )
    } else others.tools.set(name, description)
    const pruner = engine.stoodDown() ? undefined : knownPruner(others)
    if (pruner) engine.standDown(pruner)
  }

  return {
    get tool() {
      return Object.fromEntries(registered.map((tool) => [tool.name, definitionOf(tool, engine)]))
    },
    config: async (config) => {
      for (const rule of askingRules) makeAsk(config as Config, rule.permission, rule.pattern)
      const specs = (config as Config).plugin?.map((entry) => (Array.isArray(entry) ? entry[0] : entry)) ?? []
      meetPlugins(specs)
      if (!prunesSubAgent(engine.config.settings, EXPLORE_AGENT)) return
      // A rule for a name that another plugin has would open that plugin's tool.
      const isTaken =
        others.tools.has("recall") ||
        definedBy(
          specs.filter((spec) => !isOurs(spec)),
          ["recall"],
        ).length > 0
      allowInExplore(config as Config, isTaken ? secondName("recall") : "recall")
    },
    // The host calls this for every tool, in the order of the plugins, before each request.
    "tool.definition": async ({ toolID }, output) => {
      const tool = registered.find((each) => each.name === toolID && describes(each, output))
      if (!tool) return meetTool(toolID, output.description)
      listed.add(toolID)
      // Without a schema of our own the host makes every argument required.
      Object.assign(output, { jsonSchema: inputSchema(tool) })
    },
    "tool.execute.before": ({ tool, sessionID }, { args }) => guardAgainstMarkers(engine, sessionID, tool, args ?? {}),
  }
}

type ConfiguredRules = string | Record<string, unknown> | undefined

const rulesOf = (configured: ConfiguredRules): Record<string, unknown> =>
  typeof configured === "string" ? { "*": configured } : (configured ?? {})

/** The configured rules, with one that makes a tool ask unless the user's own rules decide about it. */
function askingFor(tool: string, configured: ConfiguredRules, pattern = "*"): Record<string, unknown> {
  const rules = rulesOf(configured)
  const decides = ([name, action]: [string, unknown]): boolean => decidesAbout(tool, name, action)
  return Object.entries(rules).some(decides) ? rules : { ...rules, [tool]: { [pattern]: "ask" } }
}

/** Makes a tool ask in every agent whose user has no rule for it. An agent's own blanket allow is no such rule. */
export function makeAsk(config: Pick<Config, "permission" | "agent">, tool: string, pattern = "*"): void {
  const configured = rulesOf(config.permission)
  const global = askingFor(tool, configured, pattern)
  if (global === configured) return
  config.permission = global as Config["permission"]
  for (const agent of Object.values(config.agent ?? {})) {
    const rules = rulesOf(agent?.permission)
    if (agent && rules["*"] === "allow") agent.permission = askingFor(tool, rules, pattern) as Config["permission"]
  }
}

/** The agent's own rules follow this one and so overrule it. The user's global rules would not, so they are checked. */
export function allowInExplore(config: Pick<Config, "permission" | "agent">, tool: string): void {
  if (Object.keys(rulesOf(config.permission)).some((permission) => matchesWildcard(tool, permission))) return
  const agent = config.agent?.[EXPLORE_AGENT]
  const permission = { [tool]: "allow", ...rulesOf(agent?.permission) } as Config["permission"]
  config.agent = { ...config.agent, [EXPLORE_AGENT]: { ...agent, permission } }
}
