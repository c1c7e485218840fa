// A task for the reacting model: a project, the user's prompts, and what the model must see in order to do each step.
import type { Model } from "../provider/models.ts"
import type { ToolCall } from "../provider/reply.ts"

export type HostName = "v1" | "v2"

/** A text or an image that the model must have in view. */
export interface Need {
  /** It is in view when each of these can be read somewhere in the request. An image's only line is its base64. */
  lines: readonly string[]
  /** The path, command or prompt by which a marker would name the call that showed it. */
  subject: string
  /** The call that shows it. Without one it is from the past, and only `recall` can bring it back. */
  fetch?: ToolCall
  /** The subject has had other text before, so what an old call showed is no substitute for `fetch`. */
  changed?: boolean
}

/** Once the model has all of `needs` in view, it says `text` and makes `calls`. With no calls it takes no step. */
export interface Goal {
  needs?: readonly Need[]
  text?: string
  calls?: ToolCall[]
}

export interface Turn {
  prompt: string
  goals: readonly Goal[]
}

/** What one run of a command prints, and the files that it writes. */
export interface Run {
  output: string
  writes?: Record<string, string>
}

export interface Workspace {
  files: Record<string, string>
  /** PNG files, in base64. */
  images: Record<string, string>
  /** The runs of each shell script, by its path. The last run repeats. */
  scripts: Record<string, readonly Run[]>
  /** What a sub-agent answers, by its prompt. */
  reports: Record<string, string>
}

/** How a model works, whatever the task. */
export interface Habits {
  /** The most calls that it makes in one step. */
  parallelCalls: number
  /** How much it thinks before each step. */
  reasoningTokens: number
  /** It uses `recall` wherever a marker offers that, rather than make the call again. */
  prefersRecall: boolean
}

export interface Task {
  kind: string
  /** The sizes and variations that tell it from other tasks of its kind. */
  details: string
  host: HostName
  model: Model
  habits: Habits
  workspace: Workspace
  turns: readonly Turn[]
}

export const commandFor = (script: string): string => `sh ${script}`

export function describeTask({ kind, details, host, model, habits }: Task): string {
  const window = `${Math.round(model.context / 1000)}k`
  const style = `${habits.parallelCalls} at a time${habits.prefersRecall ? ", prefers recall" : ""}`
  return `${kind} (${details}) on ${host}, ${model.id}, ${window}, ${style}`
}
