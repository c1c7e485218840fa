// Small builders of conversations in the core's own form.
import type { Message, ToolCall } from "../../lib/transcript/message.ts"

export const DIRECTORY = "/project"

/** About `tokens` tokens of numbered source lines that differ for each seed. */
export const code = (seed: string | number, tokens = 1000): string =>
  Array.from({ length: Math.ceil(tokens / 13) }, (_, at) => `export const value${seed}x${at} = compute(${at})`).join(
    "\n",
  )

export const call = (tool: string, args: ToolCall["args"], result = "ok", more: Partial<ToolCall> = {}): ToolCall => ({
  id: "call",
  tool,
  args,
  result,
  media: [],
  status: "done",
  ...more,
})

/** A read as OpenCode 1 prints it. With `from` or `more`, of a part of the file. */
export function read(path: string, text = code(path.replace(/\W/g, "")), { from = 1, more = false } = {}): ToolCall {
  const lines = text.split("\n").map((line, at) => `${from + at}: ${line}`)
  const last = from + lines.length - 1
  const footer = more
    ? `(Showing lines ${from}-${last} of 9999. Use offset=${last + 1} to continue.)`
    : `(End of file - total ${last} lines)`
  const args = { filePath: path, ...(from > 1 && { offset: from }), ...(more && { limit: lines.length }) }
  const output = `<path>${path}</path>\n<type>file</type>\n<content>\n${lines.join("\n")}\n\n${footer}\n</content>`
  return call("read", args, output)
}

export const write = (path: string, content = code("written")): ToolCall =>
  call("write", { filePath: path, content }, "Wrote file successfully.")

export const edit = (path: string, oldString = code("old", 100), newString = code("new", 100)): ToolCall =>
  call("edit", { filePath: path, oldString, newString }, "Edit applied successfully.")

export const shell = (command: string, output = code(command.replace(/\W/g, "")), exitCode = 0): ToolCall =>
  call("bash", { command }, output, { exitCode })

export const failed = (made: ToolCall, error: string): ToolCall => ({ ...made, status: "failed", result: error })

const EMPTY = { time: 0, text: "", media: [], calls: [], directory: DIRECTORY }

export const user = (text: string): Message => ({ ...EMPTY, author: "user", text })

export const step = (...calls: ToolCall[]): Message => ({ ...EMPTY, author: "model", calls })

export const thinking = (reasoning: string, message: Message): Message => ({ ...message, reasoning })

export const answer = (text: string): Message => ({ ...EMPTY, author: "model", text })

/** Steps that only let time pass. */
export const idle = (count: number): Message[] =>
  Array.from({ length: count }, (_, at) => step(shell(`true ${at}`, "")))
