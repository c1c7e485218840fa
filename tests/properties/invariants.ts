// What must hold of every request. Each check yields what it finds wrong.

import { stripVTControlCharacters } from "node:util"
import { MODELS } from "../../harness/hooks/models.ts"
import { OVERHEAD } from "../../harness/hooks/session.ts"
import {
  type Block,
  type CallPart,
  callsOf,
  isCall,
  isExtension,
  isSent,
  type Part,
  resultOf,
  type Stored,
  textOfWire,
  tokensOf,
  wireOf,
} from "../../harness/hooks/wire.ts"
import { POLICY } from "../../lib/policy.ts"
import { estimateTokens } from "../../lib/transcript/tokens.ts"
import { digestsIn } from "./markers.ts"
import type { Exchange, State } from "./play.ts"
import { KEPT_TOOLS, PROTECTED } from "./scenarios.ts"

export type Check = (exchange: Exchange, all: readonly Exchange[]) => Iterable<string>

const same = (a: unknown, b: unknown) => a === b || JSON.stringify(a) === JSON.stringify(b)
const partsOf = (messages: readonly Stored[]) => messages.flatMap(({ parts }) => parts)
const pathOf = ({ state }: CallPart) => state.input.filePath ?? state.input.path
const byID = (messages: readonly Stored[]) => new Map(partsOf(messages).map((part) => [part.id, part]))
const repliesIn = ({ given }: Exchange) =>
  given.filter((message) => message.info.role === "assistant" && !message.info.summary && isSent(message))

/** A tidied result counts as staying. `staysReadable` checks that it lost nothing. */
const resultStays = (part: CallPart, sent: CallPart) =>
  resultOf(sent).startsWith(resultOf(part)) ||
  !(resultOf(sent).startsWith("[pruned ") || part.state.status !== "completed")

const isWhole = (part: CallPart, sent: Part | undefined) =>
  sent !== undefined &&
  isCall(sent) &&
  resultStays(part, sent) &&
  same(sent.state.input, part.state.input) &&
  same(sent.state.attachments, part.state.attachments)

function cutCalls({ given, sent }: Exchange): CallPart[] {
  const left = byID(sent)
  return callsOf(given).filter((part) => !isWhole(part, left.get(part.id)))
}

const sameCuts = (a: State, b: State) => a.commits === b.commits && a.cuts.length === b.cuts.length
const follows = (exchange: Exchange): exchange is Exchange & { last: Exchange } =>
  !exchange.forSummary && exchange.last?.era === exchange.era

export const appendOnly: Check = function* (exchange) {
  if (!follows(exchange) || !sameCuts(exchange.last.after, exchange.after)) return
  // Cuts that were brought back and made again by commands leave only this trace.
  if (exchange.last.after.editedAt !== exchange.after.editedAt) return
  if (!isExtension(exchange.last.wire, exchange.wire)) yield "the request does not extend the last"
}

export const nothingLost: Check = function* (exchange) {
  if (!exchange.recalled) return
  const recalled = [...exchange.recalled.values()]
  const left = byID(exchange.sent)
  const comesBack = (text: string) => recalled.some((each) => each.text.includes(text))
  for (const part of cutCalls(exchange)) {
    const { input, attachments = [] } = part.state
    const stays = left.get(part.id) as CallPart | undefined
    if (!(stays && resultStays(part, stays)) && !recalled.some(({ text }) => text === resultOf(part)))
      yield `the result of ${part.id} is lost`
    for (const value of Object.values(input)) {
      if (typeof value === "string" && value.length > 200 && !comesBack(value)) yield `${part.id} lost an argument`
    }
    for (const { url } of attachments) {
      if (!recalled.some(({ images }) => images.includes(url))) yield `the image of ${part.id} is lost`
    }
  }
  for (const { parts } of exchange.given.filter(({ parts }) =>
    parts.some((part) => isCall(part) && !left.has(part.id)),
  )) {
    for (const { id, text } of parts) if (text && !left.has(id) && !comesBack(text)) yield `the thought ${id} is lost`
  }
}

/** The lines of a text as a terminal shows them, without their numbers. */
const rowsOf = (text: string) =>
  stripVTControlCharacters(text)
    .split("\n")
    .map((line) => line.replace(/^.*\r(?=.)|^\d+: /, ""))

export const staysReadable: Check = function* ({ given, sent }) {
  const original = byID(given)
  const shown = new Set<string>()
  for (const part of callsOf(sent)) {
    const was = original.get(part.id) as CallPart
    const texts = [...Object.values(part.state.input).map(String), resultOf(part)]
    for (const row of texts.flatMap(rowsOf)) shown.add(row)
    if (!resultStays(was, part) || resultOf(part).startsWith(resultOf(was))) continue
    if (!rowsOf(resultOf(was)).every((row) => shown.has(row))) yield `a line of ${part.id} is nowhere before its end`
    const isKept = [...KEPT_TOOLS, "subagent"].includes(part.tool)
    if (isKept || pathOf(was) === PROTECTED.file) yield `a protected ${part.tool} is tidied`
  }
}

/** The words that introduce an excerpt. */
const LABEL_TOKENS = 5

/** What digests quote, other than a result that stays whole and the reason for a failure. */
function excerptsIn(digests: string): string[] {
  return digests.split(/\n(?=#\d|\[pruned |you (?:said|noted): )/).flatMap((entry) => {
    const [first = "", ...lines] = entry.split("\n").filter((line) => !line.startsWith("(this call's"))
    if (first.startsWith("you ")) return first
    const isWholeOrFailed = /exit [1-9]|fail/.test(first) || !/^#\w+ (?:read|write|edit) /.test(first)
    return isWholeOrFailed && lines.length <= POLICY.excerpts.brief.lines ? [] : lines
  })
}

export const cutsShow: Check = function* (exchange) {
  const digests = digestsIn(exchange.sent)
  const shown = digests.join("\n")
  const cut = cutCalls(exchange)
  const left = byID(exchange.sent)
  const summarised = shown.includes(" past work, ")
  const lines = shown.match(/^#\d+[a-z]? |: the large arguments/gm) ?? []
  if (!summarised && lines.length < cut.length) yield `${cut.length} calls are cut, and ${lines.length} listed`
  for (const part of cut) {
    const { id, tool, state } = part
    const { command } = state.input
    if (left.has(id) || state.status !== "completed") continue
    const exit = state.metadata?.exit === undefined ? "" : ` exit ${state.metadata.exit}`
    if (command && !summarised && !shown.includes(`\`${command}\`${exit}`)) yield `${command}${exit} does not show`
    const path = `${pathOf(part)}`.replace("/project/", "")
    if (["write", "edit"].includes(tool) && !shown.includes(path)) yield `the change of ${path} does not show`
  }
  for (const digest of digests) {
    if (/^#\w+ (?:read|write|edit) /m.test(digest) && !digest.includes("read a file again"))
      yield "no word of rereading"
    const offersRecall = digest.split("\n")[0]?.includes("recall")
    if (!exchange.forSummary && exchange.agent === "build" && !offersRecall) yield "no word of recall"
  }
  const quoted = estimateTokens(excerptsIn(shown).join("\n"))
  const replaced = exchange.given.map(({ info, parts }) => ({
    info,
    parts: parts
      .filter((part) => (isCall(part) ? cut.includes(part) : !left.has(part.id)))
      .map((part) => (isCall(part) ? { ...part, state: { ...part.state, time: {} } } : part)),
  }))
  const removed = tokensOf(wireOf(replaced))
  if (quoted > removed / 10 + LABEL_TOKENS) yield `excerpts take ${quoted} of ${removed} tokens`

  const { recalled } = exchange
  for (const [line, ref = "", tool] of recalled ? shown.matchAll(/^#(\d+[a-z]?) (?!past work)(\w+).*/gm) : []) {
    if (!recalled?.get(ref)?.heading.startsWith(`[#${ref} ${tool}`)) yield `#${ref} is no ${tool}`
    const twin = /\(same as #(\w+)\)/.exec(line)?.[1]
    if (twin && recalled?.get(twin)?.text !== recalled?.get(ref)?.text) yield `#${ref} is not the same as #${twin}`
  }
}

export const protectionsHold: Check = function* (exchange) {
  const { given, sent, after, forSummary } = exchange
  const left = byID(sent)
  const replies = repliesIn(exchange)
  const newestTodo = callsOf(given).findLast(({ tool, state }) => tool === "todowrite" && state.status === "completed")
  const unseen = callsOf(replies.slice(-1))
  const onlyByRule = after.cuts.every(({ reason }) => !["window", "sweep", "compress", "discard"].includes(reason))
  const fresh = onlyByRule
    ? callsOf(replies.slice(-2)).filter(({ tool }) => ["bash", "shell", "webfetch"].includes(tool))
    : []
  // Nothing later can have replaced the last read.
  const lastFileCall = callsOf(replies.slice(-6)).findLast(({ state }) => state.input.filePath || state.input.patchText)
  const freshFile = onlyByRule && lastFileCall?.tool === "read" ? lastFileCall : undefined
  for (const part of cutCalls(exchange)) {
    if ([...KEPT_TOOLS, "subagent"].includes(part.tool) || pathOf(part) === PROTECTED.file)
      yield `a protected ${part.tool} is cut`
    const [rider] = /^Instructions from: .*/m.exec(resultOf(part)) ?? []
    if (rider && !callsOf(sent).some((call) => resultOf(call).includes(rider))) yield "instructions are cut"
    // A summary's request is only the start of the conversation.
    if (forSummary) continue
    if (part === newestTodo) yield "the newest todo list is cut"
    if (unseen.includes(part) && exchange.last?.era === exchange.era) yield "a result is cut unseen"
    if (fresh.includes(part)) yield "a fresh result is stale"
    if (part === freshFile) yield "a fresh file is stale"
  }
  for (const { info, parts } of given.filter(({ parts }) => !parts.some(isCall))) {
    const said = parts.filter(({ type }) => type !== "reasoning")
    if (said.some(({ id, text }) => !left.has(id) || left.get(id)?.text !== text)) yield `a ${info.role} message is cut`
  }
}

export const noWordsInMouth: Check = function* ({ given, sent }) {
  const original = byID(given)
  for (const part of partsOf(sent)) {
    const was = original.get(part.id)
    if (!was || was.text !== part.text) yield `${part.id} is not as it was written`
    for (const [name, value] of Object.entries(part.state?.input ?? {})) {
      if (!same(was?.state?.input[name], value)) yield `the argument ${name} of ${part.id} is not the model's`
    }
  }
}

const isSaid = (part: Part) => isCall(part) || part.type === "text"
const thinks = (parts: readonly Part[]) => parts.some(({ type }) => type === "reasoning")
const unthinking = (wire: readonly Block[]) => wire.filter(({ type }) => type !== "reasoning")

export const staysValid: Check = function* (exchange, all) {
  const { given, sent, model, wire, forSummary } = exchange
  if (forSummary) return
  if (!same(wire.at(-1)?.role, wireOf(given.slice(-3)).at(-1)?.role ?? wire.at(-1)?.role)) yield "the last role changed"
  const sentParts = new Map(sent.map(({ info, parts }) => [info.id, parts]))
  for (const { info, parts: was } of given) {
    const parts = sentParts.get(info.id) ?? []
    const kept = new Set(parts.map(({ id }) => id))
    const firstCall = was.find(isCall)
    if (!parts.some((part) => isSaid(part) || part.type === "reasoning")) continue
    if (firstCall && !kept.has(firstCall.id)) yield `${info.id} stays without its first call`
    if (callsOf([{ info, parts }]).some((part) => part.state.status !== "running" && !resultOf(part))) yield "no result"
    if (thinks(was) && !thinks(parts)) {
      if (firstCall && MODELS[model].reasoning === "required" && info.modelID === model)
        yield "required reasoning is gone"
      if (parts.some(({ metadata }) => metadata?.openai?.itemId)) yield "an item id is left without its reasoning"
    }
    for (const [place, { id, type }] of was.entries()) {
      if (type === "reasoning" && kept.has(id) && !kept.has(`${was[place + 1]?.id}`))
        yield `${id} lost what followed it`
    }
  }
  if (MODELS[model].reasoning !== "bound") return
  const thinking = new Set(sent.filter(({ parts }) => thinks(parts)).map(({ info }) => info.id))
  for (const maker of all.filter(({ reply, era }) => era === exchange.era && thinking.has(`${reply?.info.id}`))) {
    if (!isExtension(unthinking(maker.wire), unthinking(wire))) yield "bound reasoning follows an edit"
  }
}

export const neverOverflows: Check = function* (exchange) {
  const { last, wire, model, forSummary } = exchange
  const { usable } = MODELS[model]
  if (!last || OVERHEAD + tokensOf(wire) <= usable || OVERHEAD + tokensOf(last.wire) > usable) return
  // What a command brought back had to fit the model of that time, not one chosen after it.
  if (!forSummary && model !== last.model && exchange.before.cuts.length < last.after.cuts.length) return
  // With no cut in force there is nothing to bring back: the session has simply grown until the host compacts it.
  if (!forSummary && model === last.model && last.after.cuts.length === 0) return
  const known = new Set(last.given.map(({ info }) => info.id))
  const added = tokensOf(wireOf(exchange.given.filter(({ info }) => !known.has(info.id))))
  if (OVERHEAD + tokensOf(wire) - added > usable) yield `${forSummary ? "a summary" : "a request"} brings back too much`
}

export const commitsShrink: Check = function* (exchange) {
  if (!follows(exchange)) return
  const { before, after, last, given, wire } = exchange
  if (after.commits === before.commits || !sameCuts(last.after, before)) return
  const uncommitted = tokensOf(last.wire) + tokensOf(wireOf(given.slice(last.given.length)))
  const reminder =
    after.reminders.length > before.reminders.length ? textOfWire(wire.slice(-1)).split("[pruned").at(-1) : ""
  const size = tokensOf(wire) - estimateTokens(reminder ?? "")
  if (size > uncommitted) yield `a commit takes the request from ${uncommitted} to ${size} tokens`
}
