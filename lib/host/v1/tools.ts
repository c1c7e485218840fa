// Registers our tools with OpenCode 1, and the permission rules that make them ask.

import type { Hooks, ToolContext, ToolDefinition } from "@opencode-ai/plugin"
import type { Config } from "@opencode-ai/sdk/v2"
import type { Engine } from "../../session/engine.ts"
import { inputSchema, type Tool } from "../../tools/tool.ts"
import { guardAgainstMarkers } from "../marker-guard.ts"
import { authorizer, decidesAbout } from "../permissions.ts"
import { FULL_TEXT_KEY } from "../stored.ts"
import type { Context } from "./server.ts"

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

/** DCP has a `compress` tool of its own, which ours must neither replace nor hide. */
export const ownTools = ({ engine, tools }: Context): Tool[] =>
  tools.filter(({ name }) => name !== "compress" || !engine.stoodDown())

export function toolHooks(context: Context): Hooks {
  const { engine, tools, askingRules } = context
  return {
    get tool() {
      return Object.fromEntries(ownTools(context).map((tool) => [tool.name, definitionOf(tool, engine)]))
    },
    config: async (config) => {
      for (const rule of askingRules) makeAsk(config as Config, rule.permission, rule.pattern)
    },
    // Without a schema of our own the host makes every argument required.
    "tool.definition": async ({ toolID }, output) => {
      const tool = tools.find(({ name, description }) => name === toolID && description === output.description)
      if (tool) Object.assign(output, { jsonSchema: inputSchema(tool) })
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
