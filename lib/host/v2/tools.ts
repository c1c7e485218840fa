// Registers our tools with OpenCode 2.

import type { Info, Result, ToolContext } from "@opencode/plugin/promise/tool"
import { prunesSubAgent } from "../../config/resolve.ts"
import { inputSchema, type Tool } from "../../tools/tool.ts"
import type { Args } from "../../transcript/message.ts"
import { nameInForce } from "../../transcript/tool-names.ts"
import { guardAgainstMarkers } from "../marker-guard.ts"
import { underBothNames } from "../other-plugins.ts"
import { type Ask, authorizer, decidesAbout, EXPLORE_AGENT } from "../permissions.ts"
import { PLUGIN_ID } from "../start.ts"
import { FULL_TEXT_KEY } from "../stored.ts"
import { type Api, hostRule } from "./api.ts"
import type { ContextV2 } from "./setup.ts"

/** Closes the prompts of one call. Rejecting them would reject the session's others too, and nothing waits for them. */
export async function withdraw(api: Api, sessionID: string, callID: string): Promise<void> {
  for (const { id: requestID, source } of await api.permission.list({ sessionID })) {
    if (source?.id === callID) await api.permission.reply({ sessionID, requestID, decision: "once" })
  }
}

/** Given plain JSON Schema, the host would refuse arguments that the tool forgives, such as a number for a string. */
function unchecked(tool: Tool): Info["input"] {
  const schema = (): Record<string, unknown> => inputSchema(tool)
  const validate = (value: unknown): { value: unknown } => ({ value: value ?? {} })
  return { "~standard": { version: 1, vendor: PLUGIN_ID, validate, jsonSchema: { input: schema, output: schema } } }
}

async function execute({ api, engine }: ContextV2, tool: Tool, args: Args, call: ToolContext): Promise<Result> {
  const { sessionID, agent, messageID, id, signal } = call
  const source = { type: "tool", messageID, id } as const
  const ask: Ask = ({ permission, pattern, always }) =>
    api.permission.assert({ sessionID, agent, action: permission, resources: [pattern], save: [always], source })
  // An abort leaves them open.
  signal.addEventListener("abort", () => withdraw(api, sessionID, id).catch(() => undefined), { once: true })
  const run = { engine, sessionID, agent, callID: id, signal, authorize: authorizer(tool, signal, ask) }
  const { text, media = [], fullText } = await tool.run(args, run)
  return {
    content: [{ type: "text", text }, ...media.map(({ mime, url }) => ({ type: "file" as const, mime, uri: url }))],
    metadata: fullText === undefined ? {} : { [FULL_TEXT_KEY]: fullText },
  }
}

export async function registerTools(context: ContextV2): Promise<void> {
  const { api, engine, tools } = context
  await api.tool.transform((editor) => {
    // We leave a name to an earlier plugin, and a later one takes it. A request gets only the name that is in force.
    for (const tool of underBothNames(tools).filter(({ name }) => !editor.get(name))) {
      editor.add({
        name: tool.name,
        description: tool.description,
        input: unchecked(tool),
        // Otherwise the model could reach it only from a script.
        options: { codemode: false },
        execute: (args, call) => execute(context, tool, args as Args, call),
      })
    }
  })
  await api.tool.hook("execute.before", ({ sessionID, tool, input }) =>
    guardAgainstMarkers(engine, sessionID, tool, (input ?? {}) as Args),
  )
}

/** Only once all plugins have started do the agents include the user's own, and their rules. */
export async function addAskingRules({ api, askingRules: rules }: ContextV2): Promise<void> {
  if (rules.length === 0) return
  await api.agent.transform((editor) => {
    for (const rule of rules) {
      for (const { id, permissions } of editor.list()) {
        if (permissions.some(({ action, effect }) => decidesAbout(rule.permission, action, effect))) continue
        editor.update(id, (agent) => void agent.permissions.push(hostRule(rule)))
      }
    }
  })
}

/** The rule goes right after the agent's built-in blanket deny, so that the user's rules follow it and overrule it. */
export async function allowRecallInExplore({ api, engine, others }: ContextV2): Promise<void> {
  if (!prunesSubAgent(engine.config.settings, EXPLORE_AGENT)) return
  const rule = hostRule({ permission: nameInForce("recall", others.tools), pattern: "*", action: "allow" })
  await api.agent.transform((editor) => {
    const rules = editor.list().find(({ id }) => id === EXPLORE_AGENT)?.permissions ?? []
    const denial = rules.findIndex(({ action, effect }) => action === "*" && effect === "deny")
    if (denial >= 0) editor.update(EXPLORE_AGENT, (agent) => void agent.permissions.splice(denial + 1, 0, rule))
  })
}
