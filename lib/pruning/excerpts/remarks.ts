// Chooses what a digest keeps of the model's own words between calls.

import { POLICY } from "../../policy.ts"
import { isQuotable, linesOf } from "./lines.ts"

/** A heading, or one sentence that only announces the calls which the digest lists anyway. */
const ANNOUNCEMENT =
  /^(?:\*\*[^*]*\*\*$|(?!.*[.!?—] \S).*[:：]$|(?:(?:ok(?:ay)?|good|great|perfect|now|next|first|then)[,.!]? )*(?:let me|let's|i[’']ll|i will|i need to|now)\b(?!.*[.!?] \S))/i

/** The lines worth keeping of a remark or a short note. Longer text is deliberation, of which a part would mislead. */
export function remarkLines(text: string): string[] {
  if (text.length > POLICY.excerpts.remarkChars) return []
  return linesOf(text)
    .map((line) => line.text.trim())
    .filter((line) => isQuotable(line) && !ANNOUNCEMENT.test(line))
}
