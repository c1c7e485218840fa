// A tool for the model, as every host adapter registers it.

import type { Engine } from "../session/engine.ts"
import type { Args, Media } from "../transcript/message.ts"
import { estimateTokens } from "../transcript/tokens.ts"

/** JSON Schema of one argument. Every argument is optional on the wire; the tool says what is missing. */
export type Parameter = { type: string; description?: string; enum?: readonly string[]; items?: { type: string } }

/** Which permission rule to apply, and to what. */
export type Question = { permission?: string; pattern?: string }

export type ToolRun = {
  engine: Engine
  sessionID: string
  agent: string
  /** The provider's id of this call. */
  callID?: string
  signal: AbortSignal
  /** Applies the user's allow, ask or deny rule, by default that for this tool. Rejects where the answer is no. */
  authorize(about?: Question): Promise<void>
}

export type ToolOutput = {
  text: string
  media?: readonly Media[]
  /** Stored with the call by the host, for `recall`, where `text` is only the start of it. */
  fullText?: string
}

export type Tool = {
  name: string
  description: string
  parameters: Readonly<Record<string, Parameter>>
  /** Arguments arrive unchecked. A rejection becomes an error result, and the turn goes on. */
  run(args: Args, run: ToolRun): Promise<ToolOutput>
}

export const inputSchema = (tool: Tool): { type: "object"; properties: Tool["parameters"] } => ({
  type: "object",
  properties: tool.parameters,
})

export const definitionTokens = (tool: Tool): number =>
  estimateTokens(JSON.stringify({ name: tool.name, description: tool.description, input_schema: inputSchema(tool) }))
