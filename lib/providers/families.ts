// Recognises a model's family and version in its names, and says what follows for its reasoning and its cache.
// Gateways rename models freely, so `names` holds all that the host knows it by, in lower case with dashes for spaces.

import { CACHE_LIFETIME, DEEPSEEK_CACHE_LIFETIME, GPT_CACHE_GUARANTEE } from "./caching.ts"
import type { Model } from "./model.ts"

const CLAUDE = /claude|anthropic|\b(?:opus|sonnet|haiku|fable)-(?:\d|latest)/
const CLAUDE_VERSION = /\b(?:claude|opus|sonnet|haiku|fable)-(\d{1,2})(?:[.-](\d{1,2}))?(?!\d)/
const GPT = /gpt-(?!oss)/
const GPT_VERSION = /gpt-(\d)(?:[.-](\d{1,2}))?(?!\d)/

/** A name that follows its family's newest model. The `gpt-chat` line lags behind the others. */
const MOVING_ALIAS = /\b(?:opus|sonnet|haiku|fable|claude|gpt(?!-chat|-4o)(?:-[a-z]+)?)-latest/

/** Models with published weights. One that was tuned on Claude's answers often has that name in its own. */
const OPEN_WEIGHTS = /deepseek|qwen|kimi|glm|minimax|llama|gemma|mistral|nemotron|gpt-oss/

export const isClaude = (names: string): boolean => CLAUDE.test(names) && !OPEN_WEIGHTS.test(names)

/** Whether nobody but its maker can run it. */
export const isProprietary = (names: string): boolean =>
  (CLAUDE.test(names) || GPT.test(names) || names.includes("gemini")) && !OPEN_WEIGHTS.test(names)

/** 5.1 is 501. An alias that names no version is newer than any, and a model of another family is 0. */
function versionIn(names: string, family: RegExp, version: RegExp): number {
  if (!family.test(names) || OPEN_WEIGHTS.test(names)) return 0
  const [, major, minor = 0] = version.exec(names) ?? []
  if (major === undefined) return MOVING_ALIAS.test(names) ? Number.POSITIVE_INFINITY : 0
  return Number(major) * 100 + Number(minor)
}

/** `interleaved` is whether the host sends reasoning back in a field of each message, which such models insist on. */
export function reasoningOf(names: string, interleaved: boolean): Model["reasoning"] {
  if (versionIn(names, CLAUDE, CLAUDE_VERSION) >= 501 || versionIn(names, GPT, GPT_VERSION) >= 602) return "bound"
  // Only families known to accept an old step without its reasoning; a wrong guess is a refused request.
  return !interleaved && (isClaude(names) || GPT.test(names)) ? "optional" : "required"
}

/** Open models cache any prefix unasked, in Anthropic's wire format too, unless their provider charges for writes. */
export function cacheKindOf(names: string, anthropicWire: boolean, chargesWrites: boolean): Model["cache"] {
  const marks = isClaude(names) || (anthropicWire && (chargesWrites || !OPEN_WEIGHTS.test(names)))
  return marks ? "breakpoints" : "prefix"
}

/** What the family's maker documents of its cache, where that differs from the usual lifetime. */
export function cacheTermsOf(names: string): Pick<Model, "cacheLifetime" | "cacheGuarantee"> {
  if (names.includes("deepseek")) return { cacheLifetime: DEEPSEEK_CACHE_LIFETIME }
  if (versionIn(names, GPT, GPT_VERSION) < 506) return {}
  return { cacheLifetime: CACHE_LIFETIME.prefix, cacheGuarantee: GPT_CACHE_GUARANTEE }
}
