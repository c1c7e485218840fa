// The spawn_agent tool: starts, lists and stops child sessions.

import { z } from "zod"
import { Refusal } from "../common/errors.ts"
import { oneLine, quoted } from "../common/escape.ts"
import type { Settings } from "../config/schema.ts"
import type { SessionView } from "../session/view.ts"
import type { Tool, ToolOutput, ToolRun } from "../tools/tool.ts"
import type { Args } from "../transcript/message.ts"
import { callRef } from "../transcript/reference.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import type { ChildReport } from "./child-report.ts"
import { choose, listed } from "./choose.ts"
import type { Delegation, Spawned } from "./delegation.ts"
import { SPAWN_TOOL } from "./plan-child.ts"

// Models fill arguments that they do not need with null or "", and write a list as one string.
const text = z
  .string("must be text")
  .nullish()
  .transform((value) => value?.trim() || undefined)
const names = z
  .union([z.array(z.string()), z.string()], "must be a list of names")
  .nullish()
  .transform((value) => (value ? [value].flat().flatMap((item) => item.match(/[^\s,"'[\]]+/g) ?? []) : undefined))

const argsSchema = z.object({
  operation: text,
  name: text,
  prompt: text,
  agent: text,
  system_prompt: text,
  tools: names,
  mcp_servers: names,
  model: text,
  child_id: text,
})

type SpawnArgs = z.output<typeof argsSchema>

const OPERATIONS = ["spawn", "list_children", "terminate"] as const

function readArgs(args: Args): SpawnArgs {
  const { data, error } = argsSchema.safeParse(args)
  if (data) return data
  throw new Refusal(error.issues.map(({ path, message }) => `${path.join(".")} ${message}.`).join(" "))
}

/** The reference by which `recall` finds this very call, where the model may use it. */
function ownRef(view: SessionView, callID: string | undefined, args: SpawnArgs): string | undefined {
  const call = view.stored.calls.findLast(
    ({ raw }) => raw.id === callID && raw.status === "running" && `${raw.args.name}`.trim() === args.name,
  )
  if (!call || !view.input.canCall.recall) return undefined
  view.keepNumbers()
  // Always with a letter, since the step may still be gaining calls.
  return callRef(call.step.number, call.step.calls.indexOf(call), Number.POSITIVE_INFINITY)
}

const lineFor = ({ id, name, agent, status }: ChildReport): string =>
  `${id} ${quoted(name)} (${oneLine(agent)}): ${status}`

export function spawnTool(delegation: Delegation, { maxChildren, reportChars }: Settings["subagents"]): Tool {
  async function spawn(args: SpawnArgs, run: ToolRun): Promise<ToolOutput> {
    const { name = "", prompt = "", agent, model, system_prompt: systemPrompt, mcp_servers: servers } = args
    const tools = args.tools?.length ? args.tools : undefined
    const spawned = await delegation.spawn({ name, prompt, agent, model, systemPrompt, tools, servers }, run)
    // A failed lookup must not cost the report.
    const ref =
      spawned.text.length > reportChars
        ? await run.engine.withView(run.sessionID, (view) => ownRef(view, run.callID, args)).catch(() => undefined)
        : undefined
    return spawnOutput(spawned, reportChars, ref, nameInForce("recall", run.engine.host.others?.tools))
  }

  async function list(_: SpawnArgs, { sessionID, authorize }: ToolRun): Promise<ToolOutput> {
    await authorize()
    const children = await delegation.children(sessionID)
    const left = `Slots left: ${Math.max(0, maxChildren - children.length)} of ${maxChildren}.`
    return { text: [...(children.length > 0 ? children.map(lineFor) : ["No children."]), left].join("\n") }
  }

  async function terminate(args: SpawnArgs, { sessionID, authorize }: ToolRun): Promise<ToolOutput> {
    await authorize()
    return { text: lineFor(await delegation.stop(sessionID, args.child_id ?? args.name ?? "")) }
  }

  const handlers = { spawn, list_children: list, terminate }
  const operations = OPERATIONS.map((name) => ({ name, handle: handlers[name] }))
  return {
    name: SPAWN_TOOL,
    description:
      "Delegate to a sub-agent, whose work stays out of your context. spawn (name, prompt) waits for its report; several calls in one step run side by side. The child sees none of this conversation and can do no more than you. list_children shows status and slots left. terminate (child_id) stops one.",
    parameters: {
      operation: { type: "string", enum: OPERATIONS },
      name: { type: "string" },
      prompt: { type: "string", description: "the whole task" },
      agent: { type: "string", description: "default general" },
      system_prompt: { type: "string" },
      tools: { type: "array", items: { type: "string" }, description: "only these, e.g. read, grep, glob" },
      mcp_servers: { type: "array", items: { type: "string" }, description: "only these" },
      model: { type: "string", description: "provider/model" },
      child_id: { type: "string", description: "id or name" },
    },
    async run(given, run): Promise<ToolOutput> {
      const args = readArgs(given)
      return choose("operation", args.operation ?? (args.prompt ? "spawn" : ""), operations).handle(args, run)
    },
  }
}

const REASON_CHARS = 500

function heading({ child, withheld }: Spawned): string {
  const { id, agent, status, reason, durationMs, tokens, cost } = child
  return [
    `child_id: ${id}`,
    `agent: ${oneLine(agent)}`,
    `status: ${status}${reason ? ` (${oneLine(reason, REASON_CHARS)})` : ""}`,
    ...(withheld.length > 0 ? [`not_permitted: ${listed(withheld)}`] : []),
    `duration_ms: ${durationMs}`,
    `input_tokens: ${tokens.input}`,
    `output_tokens: ${tokens.output}`,
    `cost_usd: ${Number(cost.toFixed(6))}`,
  ].join("\n")
}

/** `ref` is this call's own, and is left out where the model may not recall. */
function spawnOutput(spawned: Spawned, reportChars: number, ref: string | undefined, recall: string): ToolOutput {
  const { text } = spawned
  if (text.length <= reportChars) return { text: `${heading(spawned)}\n\n${text || "(It said nothing.)"}` }
  const start = text.slice(0, reportChars).replace(/\p{Cs}$/u, "")
  const rest = ref
    ? `For the rest, call ${recall} with ref "${ref}" and lines "${start.split("\n").length}-".`
    : "The user can read the rest in the child's session."
  const note = `[Cut at ${start.length} of ${text.length} characters. ${rest}]`
  return { text: `${heading(spawned)}\n\n${start}\n\n${note}`, fullText: text }
}
