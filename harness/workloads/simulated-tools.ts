// The host's built-in tools, working on a task's project in memory.
import type { ToolCall } from "../provider/reply.ts"
import { HOSTS } from "./hosts.ts"
import type { StoredCall } from "./plugin.ts"
import { commandFor, type Run, type Task } from "./task.ts"

export type ToolResult = Pick<StoredCall, "result"> & Partial<Pick<StoredCall, "media" | "exitCode" | "status">>

function found<Item>(items: Record<string, Item>, key: unknown): Item {
  const item = items[String(key)]
  if (item === undefined) throw new Error(`The task's project has no ${key}`)
  return item
}

/** The calls are in the neutral names of harness/opencode/calls.ts. */
export function createTools({ host, workspace }: Task): (call: ToolCall) => ToolResult {
  const { readResult, editResult, reportResult } = HOSTS[host]
  const files = { ...workspace.files }
  const runsLeft = Object.fromEntries(
    Object.entries(workspace.scripts).map(([path, runs]) => [commandFor(path), [...runs]]),
  )
  const tools: Record<string, (input: Record<string, string>) => ToolResult> = {
    read({ path = "" }) {
      const image = workspace.images[path]
      if (image) {
        const media = [{ mime: "image/png", url: `data:image/png;base64,${image}` }]
        return { result: "Image read successfully", media }
      }
      const lines = found(files, path).trimEnd().split("\n")
      return {
        result: readResult(
          path,
          lines.map((line, at) => `${at + 1}: ${line}`),
        ),
      }
    },
    edit({ path = "", oldString = "", newString = "" }) {
      files[path] = found(files, path).replace(oldString, newString)
      return { result: editResult(path) }
    },
    shell({ command }) {
      const runs = found(runsLeft, command)
      const { output, writes } = (runs.length > 1 ? runs.shift() : runs[0]) as Run
      Object.assign(files, writes)
      return { result: output, exitCode: 0 }
    },
    task: ({ prompt }) => ({ result: reportResult(found(workspace.reports, prompt)) }),
  }
  return ({ name, input }) => found(tools, name)(input as Record<string, string>)
}
