// `/dcp preview`: the next request in outline, or one of its steps in full, from the very edits that would be sent.

import { promptSize } from "../billing/calibration.ts"
import { oneLine } from "../common/escape.ts"
import { counted, formatTokens, paragraphs, tokenRow } from "../common/format.ts"
import { type CallEdit, callTokens, type StepEdit, sentCall, sentMessage } from "../pruning/edits.ts"
import { pruneRequest } from "../pruning/prune.ts"
import type { SessionView } from "../session/view.ts"
import { argsText } from "../transcript/args.ts"
import { isEmpty, type Media } from "../transcript/message.ts"
import { parseReference } from "../transcript/reference.ts"
import type { Call, Step } from "../transcript/transcript.ts"
import { AUTHORS, callLabel, pageText, splitPage, unknownReference } from "./arguments.ts"
import type { Command } from "./command.ts"

const TEXT_CHARS = 60

/** Sets the plugin's own words apart from the outline around them. */
const verbatim = (text: string): string => text.replace(/^/gm, "│ ")

function outlineCall(call: Call, edit: CallEdit | undefined, scale: number): string[] {
  const sent = sentCall(call.raw, edit)
  if (!sent || edit === "drop") return []
  const tokens = callTokens(call, edit)
  const isTidied = edit?.result === undefined && !call.raw.cleared && !sent.result.startsWith(call.raw.result)
  const note = call.raw.cleared
    ? " (cleared by OpenCode)"
    : isTidied
      ? ` (tidied from ${formatTokens(scale * call.facts.tokens)})`
      : ""
  const markers = [edit?.result, edit?.suffix].filter((text) => text !== undefined)
  return [tokenRow(scale * tokens, `#${call.facts.ref} ${callLabel(call)}${note}`), ...markers.map(verbatim)]
}

/** A step that is left out has no row: the marker that stands for it names it. */
function outlineStep({ message, facts, number, calls }: Step, edit: StepEdit | undefined, scale: number): string[] {
  const sent = sentMessage(message, edit)
  if (!sent || edit === "drop") return []
  const { author, text, reasoning, media } = sent
  const attached = media.length > 0 ? ` (${counted(media.length, "attachment")})` : ""
  const said = `#${number} ${AUTHORS[author]}: ${oneLine(text.trim(), TEXT_CHARS)}${attached}`
  return [
    ...(reasoning === undefined ? [] : [tokenRow(scale * facts.reasoningTokens, `#${facts.thoughtRef}`)]),
    ...(text || attached ? [tokenRow(scale * facts.textTokens, said)] : []),
    ...calls.flatMap((call, at) => outlineCall(call, edit?.calls[at], scale)),
  ]
}

function outline({ input }: SessionView, systemNote: string | undefined): string {
  const { request, billing, decision } = pruneRequest(input)
  const rows = input.transcript.steps.flatMap((step) => outlineStep(step, request.edits[step.position], billing.scale))
  if (rows.length === 0) return "There is nothing to preview: this session has no messages yet."
  return paragraphs(
    [
      `The next request as it stands: ${formatTokens(promptSize(billing, request.tokens))} tokens.`,
      decision.take.length > 0 && "It includes cuts that will be made when it is sent.",
      "Lines after │ are sent word for word. /dcp preview <ref> prints a whole step.",
    ],
    [
      tokenRow(Math.max(0, billing.overhead), "system prompt and tool list"),
      systemNote && verbatim(systemNote),
      ...rows,
    ],
  )
}

const attachments = (media: readonly Media[]): string[] => media.map(({ mime }) => `(attached: ${mime})`)

function stepInFull({ input, stored }: SessionView, typed: string): string {
  const number = parseReference(typed)?.number ?? 0
  if (!stored.byNumber.has(number)) throw unknownReference(typed)
  const step = input.transcript.byNumber.get(number)
  const sent = step && sentMessage(step.message, pruneRequest(input).request.edits[step.position])
  if (!sent || isEmpty(sent)) return `#${number} is not sent. /dcp show ${number} prints it as it was.`
  return paragraphs(
    `#${number} as it is sent:`,
    sent.reasoning !== undefined && ["Reasoning:", sent.reasoning || "(encrypted)"],
    [sent.text, ...attachments(sent.media)],
    ...sent.calls.flatMap(({ tool, args, result, media }) => [
      [`Call of ${tool}:`, argsText(args)],
      ["Result:", result, ...attachments(media)],
    ]),
  )
}

export const preview: Command = {
  name: "preview",
  takes: "[ref]",
  summary: "the next request, as the model gets it",
  async run({ engine, sessionID, argument }) {
    const { subject, page } = splitPage(argument)
    const systemNote = await engine.note(sessionID)
    return engine.withView(sessionID, (view) => {
      view.keepNumbers()
      const text = subject ? stepInFull(view, subject) : outline(view, systemNote)
      return pageText(text, page, `preview ${subject}`.trim())
    })
  },
}
