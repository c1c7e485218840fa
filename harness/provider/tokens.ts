// Counts tokens with a real tokenizer (o200k), each distinct piece once.
import { countTokens as countWithBpe } from "gpt-tokenizer/encoding/o200k_base"
import { fingerprint, type Piece } from "./prompt.ts"

/** Byte-pair merging is quadratic in a word's length. A cut adds at most a token or so to each slice. */
const SLICE = /.{1,1000}/gsu
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() }
const FRAMING_TOKENS = 4
const MEDIA_TOKENS = 1_000

export function countTokens(text: string): number {
  let total = 0
  for (const [slice] of text.matchAll(SLICE)) total += countWithBpe(slice, AS_PLAIN_TEXT)
  return total
}

const seen = new Map<string, number>()

export function tokensOf(piece: Piece): number {
  if ("kind" in piece && piece.kind === "media") return MEDIA_TOKENS
  const key = fingerprint(piece)
  const tokens = seen.get(key) ?? FRAMING_TOKENS + countTokens(piece.text)
  seen.set(key, tokens)
  return tokens
}
