// What a script tells the model to answer, and the answer as it is streamed.

export interface ToolCall {
  name: string
  input: Record<string, unknown>
  /** Fresh for each call unless given. Give the same one twice to play a provider that repeats ids. */
  id?: string
  /** Written in neutral names, which the host's driver translates. */
  builtIn?: boolean
}

export interface Reply {
  /** An empty string is a real, signed block with no text. A list is sent in parts, where the format has them. */
  reasoning?: string | string[]
  text?: string
  /** Several calls are made in parallel. */
  calls?: ToolCall[]
  /** Streams the reasoning and text, then holds back the rest until this settles. */
  delay?: Promise<unknown>
  /** Like `delay`, but until the client hangs up. */
  hang?: boolean
  /** Answers with this HTTP error instead. It is no refusal, and a retry gets the script's next reply. */
  error?: { status: number; message: string }
}

/** Token counts that do not overlap: the prompt is `input + cacheRead + cacheWrite`. */
export interface Usage {
  input: number
  cacheRead: number
  cacheWrite: number
  output: number
  reasoning: number
}

export interface Answer {
  id: string
  model: string
  /** The parts of the reasoning. */
  thoughts: string[]
  signature: string
  text?: string
  calls: { id: string; name: string; input: Record<string, unknown> }[]
  usage: Usage
}

export function promptTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite
}
