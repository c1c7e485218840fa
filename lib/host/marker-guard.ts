// Refuses a call that would put one of the session's markers into a file in place of real content.

import { Refusal } from "../common/errors.ts"
import type { Engine } from "../session/engine.ts"
import type { Args } from "../transcript/message.ts"
import { nameInForce } from "../transcript/tool-names.ts"
import { shellCommand, writtenText } from "./actions.ts"

/** A search with its options and patterns, as far as the next operator that is not in quotes. */
const SEARCH =
  /(?:^|[;&|(])[ \t]*(?:xargs )?(?:[ef]?grep|rg|ag|ack|git (?:grep|log)|findstr|Select-String) (?:"[^"\n]*"|'[^'\n]*'|[^"'\n;&|<>])*/gm
/** A `sed` that deletes or replaces what it matches. */
const SED_PATTERN = /\bsed (?:-\S+ )*(?:'' )?["']s?\/[^/\n]*\//g

/** Output that is thrown away or joined to another stream, and the arrows of scripts. */
const NO_FILE = /\d?>&\d|>+ *(?:\/dev\/null|\$null)|[=-]>/g
/** A redirection, or a program or script that can write a file. */
const WRITES =
  />|\b(?:tee|sed|perl|awk|dd|ed|sponge|patch|apply_patch|git apply|python[\d.]*|node|bun|deno|ruby|php|(?:Set|Add)-Content|Out-File|WriteAll\w+)\b/

/** The part of a command that may end up in a file. Looking for a marker, or removing one, writes none. */
function textWrittenBy(command: string): string {
  if (!/pruned|shown above/.test(command)) return ""
  // What follows the start of a here-document is text, whatever it looks like.
  const text = command.search(/<<-? *["'\\]?\w/)
  const [commands, document] = text < 0 ? [command, ""] : [command.slice(0, text), command.slice(text)]
  const rest = commands.replace(SEARCH, " ").replace(SED_PATTERN, "sed ") + document
  return WRITES.test(rest.replace(NO_FILE, "")) ? rest : ""
}

export async function guardAgainstMarkers(engine: Engine, sessionID: string, tool: string, args: Args): Promise<void> {
  const text = writtenText(tool, args) || textWrittenBy(shellCommand(tool, args))
  const marker = text === "" ? undefined : await engine.markerIn(sessionID, text)
  if (!marker) return
  if (marker === "pointer") {
    throw new Refusal(
      "Nothing was written: the new text holds a [shown above …] note, which is no part of the file. Write out the lines that it stands for, or read the file again to get them.",
    )
  }
  const remedy = marker.canRecall
    ? `call ${nameInForce("recall", engine.host.others?.tools)} with ref "${marker.ref}", or read the file again`
    : "read the file again"
  throw new Refusal(
    `Nothing was written: the new text holds a [pruned …] marker, which stands for content that was cut from this conversation. To get the real text, ${remedy}.`,
  )
}
