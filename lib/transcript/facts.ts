// The facts of a message: its sizes, hashes and paths, which are worked out once and kept between requests.
// They never hold its text.

import { fingerprint } from "../common/fingerprint.ts"
import { argsText, canonicalArgs, withoutLargeArgs } from "./args.ts"
import { fileAt, type ProjectFile } from "./file.ts"
import type { Action, DescribeCall, Message, Span, ToolCall } from "./message.ts"
import { callRef, thoughtRef } from "./reference.ts"
import { CALL_FRAME_TOKENS, estimateTokens, MEDIA_TOKENS, TEXT_FRAME_TOKENS } from "./tokens.ts"

export type CallFacts = {
  ref: string
  kind: Action["kind"]
  /** Its tool, and that tool's aliases. */
  names: readonly string[]
  files: readonly ProjectFile[]
  lines: Action["lines"]
  mainArg: Action["mainArg"]
  isPatch: Action["isPatch"]
  replacedArg: Action["replacedArg"]
  lasting: Action["lasting"]
  /** Rules with the same text have the same `key`. */
  attachedRules: readonly (Span & { key: number; tokens: number })[]
  fileRemovals: Action["fileRemovals"]
  /** Its folder is given as a label, and only where it is not the working directory. */
  run: Action["run"]
  found: Action["found"]
  argsTokens: number
  /** The part of `argsTokens` that lies in large arguments. */
  largeArgsTokens: number
  /** Its images and documents are included. */
  resultTokens: number
  /** The whole call on the wire. */
  tokens: number
  /** Equal for calls with the same tool and arguments. */
  request: number
}

export type Facts = {
  /** Changes when a running call ends, or when the host or another plugin edits the message. */
  shape: number
  thoughtRef: string
  /** Its images and documents are included. */
  textTokens: number
  reasoningTokens: number
  tokens: number
  calls: readonly CallFacts[]
}

export const CLEARED_RESULT_TOKENS = 10

const mixed = (shape: number, value: number): number => (Math.imul(shape, 0x01000193) ^ value) | 0

/** A cheap hash of the lengths in a message, by which a change to it is noticed without reading its text. */
export function shapeOf({ text, reasoning, usage, media, calls }: Message): number {
  let shape = mixed(mixed(mixed(text.length, reasoning?.length ?? -1), usage?.reasoning ?? 0), media.length)
  for (const call of calls) {
    shape = mixed(mixed(mixed(shape, call.status.length), call.cleared ? -1 : call.result.length), call.media.length)
  }
  // Above the mixed bits, so that a change in the number of calls always shows.
  return shape + calls.length * 2 ** 36
}

function folderLabel(folder: string | undefined, directory: string): string | undefined {
  const file = folder === undefined ? undefined : fileAt(folder, directory)
  return file && file.id !== fileAt(".", directory).id ? file.label : undefined
}

function callFacts(call: ToolCall, ref: string, action: Action, directory: string): CallFacts {
  const argsTokens = estimateTokens(argsText(call.args))
  const small = withoutLargeArgs(call.args)
  const resultTokens = call.cleared
    ? CLEARED_RESULT_TOKENS
    : estimateTokens(call.result) + call.media.length * MEDIA_TOKENS
  return {
    ref,
    kind: action.kind,
    names: [call.tool, ...(action.aliases ?? [])],
    // A path sliced from a patch would keep the whole patch in memory; its clone does not.
    files: action.paths.map((path) => fileAt(structuredClone(path), directory)),
    lines: action.lines,
    mainArg: action.mainArg,
    isPatch: action.isPatch,
    replacedArg: action.replacedArg,
    lasting: action.lasting,
    attachedRules: (action.attachedRules ?? []).map((span) => {
      const text = call.result.slice(span.start, span.end).trim()
      return { ...span, key: fingerprint(text), tokens: estimateTokens(text) }
    }),
    fileRemovals: action.fileRemovals,
    run: action.run && { ...action.run, folder: folderLabel(action.run.folder, directory) },
    found: action.found,
    argsTokens,
    largeArgsTokens: small ? argsTokens - estimateTokens(argsText(small)) : 0,
    resultTokens,
    tokens: CALL_FRAME_TOKENS + argsTokens + resultTokens,
    request: fingerprint(`${call.tool} ${canonicalArgs(call.args)}`),
  }
}

export function factsOf(message: Message, number: number, describe: DescribeCall): Facts {
  const calls = message.calls.map((call, index) => {
    const ref = callRef(number, index, message.calls.length)
    try {
      return callFacts(call, ref, describe(call), message.directory)
    } catch {
      // Arguments can be nested too deeply to be written out. One such call must not stop the pruning of the rest.
      return callFacts({ ...call, args: {} }, ref, { kind: "keep", paths: [] }, message.directory)
    }
  })
  const textTokens =
    (message.text ? TEXT_FRAME_TOKENS + estimateTokens(message.text) : 0) + message.media.length * MEDIA_TOKENS
  // Encrypted reasoning shows only a summary, or nothing, yet is billed at its full size.
  const reasoningTokens =
    message.reasoning === undefined
      ? 0
      : TEXT_FRAME_TOKENS + Math.max(estimateTokens(message.reasoning), Number(message.usage?.reasoning) || 0)
  return {
    shape: shapeOf(message),
    thoughtRef: thoughtRef(number),
    textTokens,
    reasoningTokens,
    tokens: calls.reduce((sum, call) => sum + call.tokens, textTokens + reasoningTokens),
    calls,
  }
}
