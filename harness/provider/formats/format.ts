// What the provider needs from a wire format.
import type { Block, Prompt } from "../prompt.ts"
import type { Answer } from "../reply.ts"

export interface Format {
  path: RegExp
  parse(body: unknown, path: string): Prompt
  /** Server-sent events: the reasoning and text first, then the calls and usage, so that a reply can pause between. */
  stream(answer: Answer): { opening: string[]; closing: string[] }
  error(status: number, message: string): object
  /** The provider's own words, by which hosts recognise an overflow. */
  overflow(tokens: number, limit: number): string
}

export function dataEvent(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`
}

export function namedEvent(type: string, data: object = {}): string {
  return `event: ${type}\n${dataEvent({ type, ...data })}`
}

/** For formats that send the system prompt as the first messages. */
export function splitSystem(all: Block[]): Pick<Prompt, "system" | "blocks"> {
  const first = all.findIndex((block) => block.role !== "system")
  const end = first < 0 ? all.length : first
  return { system: all.slice(0, end), blocks: all.slice(end) }
}
