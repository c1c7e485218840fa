// Estimates token counts from the kinds of characters in a text. Reported usage calibrates the result.

const [LOWER, UPPER, DIGIT, SPACE, NEWLINE, SYMBOL, IDEOGRAPH, FOREIGN] = [0, 1, 2, 3, 4, 5, 6, 7]

// Hundredths of a token for a character that starts a run of its kind, and for one that continues it.
// Fitted to the o200k tokenizer on source code, logs, prose and Chinese text.
const STARTS = [76, 99, 135, 16, 93, 80, 135, 142]
const CONTINUES = [2, 6, 26, 3, 48, 16, 82, 20]

/** A number that opens a line, as in a file that was read, has no space before it to take a token of its own. */
const STARTS_LINE_WITH_DIGIT = 80

/** Control characters, such as the backspaces of a spinner, merge as seldom as ideographs do. */
const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) => {
  const kind = [/[a-z]/, /[A-Z]/, /\d/, /[ \t]/, /[\r\n]/].findIndex((test) => test.test(String.fromCharCode(code)))
  return [LOWER, UPPER, DIGIT, SPACE, NEWLINE][kind] ?? (code < 32 ? IDEOGRAPH : SYMBOL)
})

/** Indexed by the previous character's kind times eight, plus this one's. */
const WEIGHTS = Uint8Array.from({ length: 64 }, (_, pair) => {
  const [before, kind] = [pair >> 3, pair & 7]
  if (before === NEWLINE && kind === DIGIT) return STARTS_LINE_WITH_DIGIT
  return (before === kind || (before === UPPER && kind === LOWER) ? CONTINUES[kind] : STARTS[kind]) ?? 0
})

const FIRST_IDEOGRAPH = 0x2e80

/** A rough ratio, for turning a budget of tokens into one of characters. */
export const CHARS_PER_TOKEN = 4

export const MEDIA_TOKENS = 1500

/** What the wire format adds around a block of text, and around a call with its result. */
export const TEXT_FRAME_TOKENS = 6
export const CALL_FRAME_TOKENS = 32

export function estimateTokens(text: string): number {
  let hundredths = 0
  let before = NEWLINE
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    const kind = code < 128 ? (ASCII_KINDS[code] as number) : code >= FIRST_IDEOGRAPH ? IDEOGRAPH : FOREIGN
    hundredths += WEIGHTS[(before << 3) | kind] as number
    before = kind
  }
  return Math.ceil(hundredths / 100)
}
