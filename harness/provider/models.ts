// The models that the scripted provider can play. Spread one to vary it: `{ ...MODELS.claude, context: 32_000 }`.
import type { Usage } from "./reply.ts"

export type FormatName = "anthropic" | "openai-compatible" | "openai-responses" | "gemini"
export type CacheKind = "breakpoint" | "prefix" | "none"

/** Dollars per million tokens. */
export interface Prices {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
}

export interface Model {
  /** Hosts and providers both read meaning into ids: `claude`, `gpt-5`, `gemini-3`, and Claude's version. */
  id: string
  format: FormatName
  cache: CacheKind
  /** A longer prompt is refused. */
  context: number
  output: number
  prices: Prices
  /** Thinking mode: every step with calls reasons, and an OpenAI-compatible request must send that back. */
  alwaysReasons?: boolean
  /** Its thinking is bound to the prefix, though its name does not say so. */
  bindsThinking?: boolean
  /** A request with more images, or more bytes, is refused. */
  mostImages?: number
  mostBytes?: number
  /** Facts that hold at the provider but are kept from the host. */
  undeclared?: ("limits" | "prices")[]
}

const limits = { context: 200_000, output: 8_000 }
const claudePrices = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 }
const gptPrices = { input: 1.25, output: 10, cacheRead: 0.125, cacheWrite: 0 }
const claude = { ...limits, format: "anthropic", cache: "breakpoint", prices: claudePrices } as const
const compatible = { ...limits, format: "openai-compatible", cache: "prefix", prices: gptPrices } as const

export const MODELS = {
  claude: { ...claude, id: "claude-sonnet-4-5" },
  /** Its thinking is bound to the prefix. */
  boundClaude: { ...claude, id: "claude-sonnet-5-5", alwaysReasons: true },
  compatible: { ...compatible, id: "chat-model" },
  thinkingCompatible: { ...compatible, id: "thinking-model", alwaysReasons: true },
  uncached: { ...compatible, id: "uncached-model", cache: "none", prices: { ...gptPrices, cacheRead: 0 } },
  gpt: { ...compatible, id: "gpt-5", format: "openai-responses" },
  /** Its reasoning is bound to the prefix, and dropped without an error. */
  boundGpt: { ...compatible, id: "gpt-6.2-sol", format: "openai-responses", alwaysReasons: true },
  gemini: { ...compatible, id: "gemini-3-pro", format: "gemini" },
} satisfies Record<string, Model>

/** The strictest model of each wire format. */
export const EACH_FORMAT: Model[] = [MODELS.claude, MODELS.thinkingCompatible, MODELS.gpt, MODELS.gemini]

export function bindsThinking(model: Model): boolean {
  if (model.bindsThinking) return true
  const [, family, major, minor] = /(claude|gpt)-(?:[a-z]+-)?(\d+)(?:[-.](\d{1,2})(?!\d))?/.exec(model.id) ?? []
  const [firstMajor, firstMinor] = family === "gpt" ? [6, 2] : [5, 1]
  return Number(major) > firstMajor || (Number(major) === firstMajor && Number(minor) >= firstMinor)
}

export function dollarsFor(usage: Usage, prices: Prices): number {
  const prompt = usage.input * prices.input + usage.cacheRead * prices.cacheRead + usage.cacheWrite * prices.cacheWrite
  return (prompt + (usage.output + usage.reasoning) * prices.output) / 1e6
}
