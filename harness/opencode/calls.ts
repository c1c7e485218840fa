// The model's tool calls in names that belong to no host. Paths are relative to the project.
import type { ToolCall } from "../provider/reply.ts"

export type BuiltInTool = "read" | "write" | "edit" | "patch" | "shell" | "grep" | "glob" | "task" | "todos" | "skill"

export interface Todo {
  content: string
  status: "pending" | "in_progress" | "completed" | "cancelled"
}

const builtIn = (name: BuiltInTool, input: ToolCall["input"]): ToolCall => ({ name, input, builtIn: true })

export const read = (path: string, range: { offset?: number; limit?: number } = {}): ToolCall =>
  builtIn("read", { path, ...range })

export const write = (path: string, content: string): ToolCall => builtIn("write", { path, content })

export const edit = (path: string, oldString: string, newString: string): ToolCall =>
  builtIn("edit", { path, oldString, newString })

/** GPT models get this tool in place of `write` and `edit`. */
export const patch = (patchText: string): ToolCall => builtIn("patch", { patchText })

export const shell = (command: string, options: { timeout?: number; workdir?: string } = {}): ToolCall =>
  builtIn("shell", { command, ...options })

export const grep = (pattern: string): ToolCall => builtIn("grep", { pattern })

export const glob = (pattern: string): ToolCall => builtIn("glob", { pattern })

export const task = (prompt: string, options: { agent?: string; background?: boolean } = {}): ToolCall =>
  builtIn("task", { description: "Delegated work", prompt, agent: "general", ...options })

export const todos = (items: Todo[]): ToolCall =>
  builtIn("todos", { todos: items.map((item) => ({ ...item, priority: "medium" })) })

export const skill = (name: string): ToolCall => builtIn("skill", { name })

/** Any other tool, such as a plugin's, with its name and arguments as given. */
export const call = (name: string, input: ToolCall["input"] = {}): ToolCall => ({ name, input })
