// Chooses the few excerpts that a marker quotes, so that the model can tell what a cut text was about.

import { oneLine } from "../common/escape.ts"
import { POLICY } from "../policy.ts"
import { CHARS_PER_TOKEN } from "../transcript/tokens.ts"
import { type Call, changesFiles, mainArgOf, type Step } from "../transcript/transcript.ts"

/** Start and end offsets, in pairs. */
export type Hints = number[]

const SCANNED_CHARS = 40_000

/** The text that hints point into: what a call wrote, or else what it returned. */
export const bulkOf = (call: Call): string =>
  changesFiles(call) && call.raw.status === "done" ? mainArgOf(call) : call.raw.result

export const hintTokens = ({ facts, raw }: Call): number =>
  raw.status === "done" && facts.kind !== "todo"
    ? Math.min(POLICY.excerpts.mostTokens, POLICY.excerpts.callShare * facts.tokens)
    : 0

/** A terminal's colour code counts as a word, or its last letter would start the next one. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one.
const WORD = /[A-Za-z_$][\w$]*(?:[.-][A-Za-z_]\w*)*|\u001b\[[\d;]*[mK]/g
/** What sets an identifier, a flag or a file name apart from prose. */
const JOINT = /[a-z][A-Z]|[_.-]/
const FAILURE = /\b(?:error|fail(?:ed|ure)?|exception|fatal)\b[^\r\n\p{Cc}]{8,100}/iu
const TITLE = /(?<=^(?:\d+: )?#{1,2} )[^\r\n]{4,80}/mu

/** The one phrase that says most: all of a brief answer, why a command failed, or what a document is called. */
function leadOf({ raw, facts }: Call, text: string): RegExpExecArray | null {
  if (text.length <= POLICY.excerpts.briefChars && (facts.kind === "shell" || facts.kind === "list"))
    return /\S(?:.*\S)?/s.exec(text)
  if (raw.exitCode) return FAILURE.exec(text)
  const isDocument = facts.kind === "other" || facts.files.some(({ id }) => /\.mdx?$/.test(id))
  return isDocument ? TITLE.exec(text) : null
}

/** A lead, and the names that the text uses most. `named` holds those that markers list already, and gains these. */
export function chooseHints(call: Call, named: Set<string>): Hints {
  const text = bulkOf(call).slice(0, SCANNED_CHARS)
  let chars = hintTokens(call) * CHARS_PER_TOKEN
  const lead = leadOf(call, text)
  const leading = lead && lead[0].length <= chars ? [lead.index, lead.index + lead[0].length] : []
  if (leading.length > 0 && text.length <= POLICY.excerpts.briefChars) return leading
  chars -= lead && leading.length > 0 ? lead[0].length : 0

  const found = new Map<string, { at: number; worth: number }>()
  for (const { 0: name, index: at } of text.matchAll(WORD)) {
    if (name.length < POLICY.excerpts.nameChars.least || name.length > POLICY.excerpts.nameChars.most) continue
    const known = found.get(name)
    if (known) known.worth += 1 / Math.sqrt(name.length)
    else if (JOINT.test(name) && !named.has(name)) found.set(name, { at, worth: 1 / Math.sqrt(name.length) })
  }
  const names: [number, number][] = []
  for (const [name, { at }] of [...found].sort((a, b) => b[1].worth - a[1].worth)) {
    if (call.facts.files.some(({ path }) => path.includes(name))) continue
    chars -= name.length + CHARS_PER_TOKEN
    if (chars < 0) break
    named.add(name)
    names.push([at, at + name.length])
  }
  return [...leading, ...names.sort((a, b) => a[0] - b[0]).flat()]
}

/** The start of what the model said beside a step's calls, as far as the step's size affords. */
export function remarkHints({ message, facts }: Step): Hints {
  const whole = message.text.trimEnd().length
  const chars = Math.floor(
    Math.min(whole, POLICY.excerpts.remarkChars.most, POLICY.excerpts.remarkShare * facts.tokens * CHARS_PER_TOKEN),
  )
  return whole > 0 && chars >= Math.min(whole, POLICY.excerpts.remarkChars.least) ? [0, chars] : []
}

export function excerpts(text: string, hints: readonly number[]): string[] {
  const found: string[] = []
  for (let at = 0; at < hints.length; at += 2) found.push(text.slice(hints[at], hints[at + 1]))
  return found
}

export function quoteHints(call: Call, hints: readonly number[]): string {
  const found = excerpts(bulkOf(call), hints)
  if (found[0]?.includes(" ")) found[0] = `"${found[0]}"`
  return oneLine(found.join(" "))
}

export const quoteRemark = ({ message }: Step, [, end]: readonly number[]): string =>
  oneLine(message.text.trimEnd(), end)
