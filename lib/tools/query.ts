// Reads a search query, and finds its phrase and its words in a text. A query is plain text, never a pattern.

import { unicodeEscape } from "../common/escape.ts"

const ACCENTS = /[\u0300-\u036f]/g

/**
 * The text with accents, ligatures and full-width forms normalized. Lower-casing it moves no character, so offsets
 * hold in both. Loose accents go first, since `normalize` takes quadratic time to sort a long run of them.
 */
export const normalize = (text: string): string => text.replace(ACCENTS, "").normalize("NFKD").replace(ACCENTS, "")

/** In order: a hash, an acronym, a word or one hump of an identifier, a number, and a run of letters with no case. */
const WORD = /[\da-f]{7,}\b|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|[\p{Lo}\p{Lm}\p{M}]+/gu
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u

/** Scripts that put no space between words are matched by pairs of characters. */
function pairsOf(run: string): string[] {
  const chars = [...run]
  return chars.length < 2 ? chars : chars.slice(1).map((char, at) => chars[at] + char)
}

/** The words of a normalized text, in lower case: `retryBudget_v2` has `retry`, `budget`, `v` and `2`. */
export const wordsOf = (text: string): string[] =>
  (text.match(WORD) ?? []).flatMap((word) => (UNSPACED_SCRIPT.test(word) ? pairsOf(word) : word.toLowerCase()))

/** English stop words, which a question has besides its subject. */
const STOP_WORDS = new Set(
  `about an and any are as at be been by can could did do does earlier for from had has have how in into is it its me my
  of on or our should that the their there these this to was we were what when where which who why will with would you
  your`.split(/\s+/),
)

/**
 * A term matches the start of a word, so dropping an ending lets "failing" find "failed" and "retries" find "retry".
 */
const stemOf = (word: string): string => word.replace(/(?<=^[a-z]{4,}?)(?:ing|i?e[sd]|s|e|y)$/, "")

/** Each term costs a pass over the history. Of a longer query, the longest words count. */
const MOST_TERMS = 12

export type Query = {
  /** Matches the whole query in lower case, however it is spaced, and across the numbers of a file's lines. */
  phrase: RegExp
  /** The words that tell most, and for each the beginning that is looked for. */
  words: string[]
  terms: string[]
}

/** A text as itself and as it stands in a string of JSON, where some writers escape all that is not ASCII. */
function spellingsOf(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1)
  const ascii = json.replace(/[^ -~]/g, unicodeEscape)
  return [...new Set([text, json, ascii].map((each) => normalize(each).toLowerCase().trim()))].filter(Boolean)
}

const patternOf = (spelling: string): string =>
  spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, String.raw`\s+(?:\d+[:|]\s+){0,3}`)

export function parseQuery(typed: string): Query {
  const bare = typed.replace(/^["'`“‘«「](.*\S.*)["'`”’»」]$/s, "$1").trim()
  const text = normalize(bare)
  const words = wordsOf(text).filter((word) => !STOP_WORDS.has(word) && !/^[a-z]$/.test(word))
  const byTerm = new Map(words.map((word) => [stemOf(word), word]))
  const terms = [...byTerm.keys()].sort((a, b) => b.length - a.length).slice(0, MOST_TERMS)
  return {
    phrase: new RegExp(spellingsOf(bare).map(patternOf).join("|") || "(?!)", "g"),
    words: terms.map((term) => byTerm.get(term) ?? term),
    terms,
  }
}

const JOINED = /\p{Ll}\p{Ll}|\p{Lu}\p{Ll}|\p{Lu}\p{Lu}(?!\p{Ll})|\p{N}\p{N}/uy

/** Whether an offset in a normalized text falls inside a word or number. The `n` of an escaped line break is no letter. */
export function splitsWord(text: string, offset: number): boolean {
  JOINED.lastIndex = offset - 1
  return offset > 0 && JOINED.test(text) && !(text[offset - 2] === "\\" && "nrt".includes(text[offset - 1] as string))
}

/** Where words start with the term. A number must be whole, and not merely that of a line. */
export function offsetsOf(term: string, text: string, lowerCase: string): number[] {
  const isNumber = /^\d+$/.test(term)
  const offsets: number[] = []
  for (let at = lowerCase.indexOf(term); at >= 0; at = lowerCase.indexOf(term, at + term.length)) {
    const end = at + term.length
    if (splitsWord(text, at)) continue
    if (isNumber && (splitsWord(text, end) || (text[at - 1] === "\n" && text[end] === ":"))) continue
    offsets.push(at)
  }
  return offsets
}
