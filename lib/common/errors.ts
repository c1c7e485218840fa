// The one error that the plugin throws on purpose, and the text of any other for the log.

export const traceOf = (error: unknown): string => (error instanceof Error && error.stack) || `${error}`

/** A tool call or a command that will not be carried out. The message names the cause, and is the whole answer. */
export class Refusal extends Error {
  override name = "Refusal"
}
