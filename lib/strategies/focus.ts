// What the work is about now, as the user's newest message, the open todos and the plan name it: files and symbols.

import { valueText } from "../transcript/args.ts"
import type { CallFacts, Facts } from "../transcript/facts.ts"
import type { ProjectFile } from "../transcript/file.ts"
import type { Args } from "../transcript/message.ts"
import { type Call, contentOf, lastPrompt, newestTodo, type Step, type Transcript } from "../transcript/transcript.ts"

type Terms = {
  /** Every word, file name and path segment, in lower case. */
  words: ReadonlySet<string>
  /** Names that can only be identifiers, such as `parseConfig`, as written. */
  symbols: readonly string[]
  /** Whether each call that has been looked at shows one of the symbols. */
  shownBy: WeakMap<CallFacts, boolean>
}

/** A text that says what the work is about, and the step at which it did. */
export type Focus = { step: Step; terms: Terms }

/** A file is mentioned by its `name`, or as a `topic`: by a symbol in it, or by a word such as "cart" for cart-total.ts. */
export type Mention = "name" | "topic"

const SCANNED_CHARS = 20_000
const MOST_SYMBOLS = 24
const WORD = /[\p{L}\p{N}_$-]+(?:\.[\p{L}\p{N}_-]+)*/gu
const SYMBOL = /^(?=.{6,60}$)[\w$]*(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])[\w$]*$/
/** Too common in file names to tell one from another. */
const GENERIC = new Set("index main test tests spec util utils file files page type types code data".split(" "))

/** The facts of a message live as long as it is unchanged, so its text is scanned once. */
const knownTerms = new WeakMap<Facts | CallFacts, Terms>()

function termsOf(facts: Facts | CallFacts, text: () => string): Terms {
  const known = knownTerms.get(facts)
  if (known) return known
  // A word sliced from a text would keep the whole text in memory; its clone does not.
  const found = structuredClone([...new Set(text().slice(0, SCANNED_CHARS).match(WORD))])
  const terms: Terms = {
    words: new Set(found.map((word) => word.toLowerCase())),
    symbols: found.filter((word) => SYMBOL.test(word)).slice(0, MOST_SYMBOLS),
    shownBy: new WeakMap(),
  }
  knownTerms.set(facts, terms)
  return terms
}

const isFinished = (item: unknown): boolean => /^(?:completed|cancelled)$/.test(`${(item as Args | null)?.status}`)

const openTodos = ({ raw }: Call): string =>
  Object.values(raw.args)
    .flat()
    .flatMap((item) => (isFinished(item) ? [] : valueText(item)))
    .join("\n")

export function findFocus(transcript: Transcript): Focus[] {
  const [prompt, todo] = [lastPrompt(transcript), newestTodo(transcript)]
  const plan = transcript.calls.findLast(
    (call) => call.facts.kind !== "edit" && call.facts.files.some(({ role }) => role === "plan"),
  )
  return [
    prompt && { step: prompt, terms: termsOf(prompt.facts, () => prompt.message.text) },
    todo && { step: todo.step, terms: termsOf(todo.facts, () => openTodos(todo)) },
    plan && { step: plan.step, terms: termsOf(plan.facts, () => contentOf(plan)) },
  ].filter((focus) => focus !== undefined)
}

function showsSymbol({ symbols, shownBy }: Terms, call: Call): boolean {
  const shows = shownBy.get(call.facts) ?? symbols.some((symbol) => contentOf(call).includes(symbol))
  shownBy.set(call.facts, shows)
  return shows
}

/** How a focus points to a file, of which `calls` are in view. */
export function mentionOf({ terms }: Focus, file: ProjectFile, calls: readonly Call[]): Mention | undefined {
  if (terms.words.has(file.name)) return "name"
  if (file.words.some((word) => terms.words.has(word) && !GENERIC.has(word))) return "topic"
  return terms.symbols.length > 0 && calls.some((call) => showsSymbol(terms, call)) ? "topic" : undefined
}
