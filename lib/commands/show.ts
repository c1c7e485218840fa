// `/dcp show`: prints a part of the session for the user alone.

import { counted, paragraphs } from "../common/format.ts"
import type { SessionView } from "../session/view.ts"
import { CUT_KINDS } from "../strategies/table.ts"
import { passagesAt } from "../tools/passages.ts"
import { parseReference } from "../transcript/reference.ts"
import { callLabel, pageText, refLabel, unknownReference } from "./arguments.ts"
import type { Command } from "./command.ts"

function showText({ stored, input }: SessionView, argument: string): string {
  const [, typed = argument, typedPage = ""] = /^(\S*\d\S*)\s+(?:page\s+)?(\S+)$/i.exec(argument) ?? []
  const reference = parseReference(typed)
  const passages = reference ? passagesAt(stored, reference) : []
  const [passage] = passages
  if (!passage) throw unknownReference(typed)
  if (passages.length > 1) {
    const calls = passage.step.calls.map(({ facts }) => refLabel(stored, facts.ref))
    return paragraphs(["That step made several calls. Name one:", ...calls])
  }

  const { ref, call, text, media } = passage
  const cut = input.state.cuts.get(call?.facts.ref ?? ref)
  const standing = cut ? `cut: ${CUT_KINDS[cut.reason].label}` : "not cut"
  return paragraphs(
    `#${ref}${call ? ` ${callLabel(call)}` : ""} (${standing})`,
    pageText(text, typedPage, `show ${ref}`) || "(no text)",
    media.length > 0 && `${counted(media.length, "attachment")} cannot be printed here.`,
  )
}

export const show: Command = {
  name: "show",
  takes: "<ref>",
  summary: "print a cut, for you alone",
  run: async ({ engine, sessionID, argument }) =>
    argument
      ? engine.withView(sessionID, (view) => showText(view, argument))
      : "Name what to show: a reference from /dcp log, such as 12 or 12b.",
}
