// What an adapter can tell of how a call went, beyond its status, so that a marker can say it.

/** What became of a command that did not end by itself. */
export type Ending = "timed out" | "aborted" | "killed" | "started in the background"

/** What a search or a listing found. Each file has the offset of the line that names it. */
export type Found = { files: { at: number; matches: number }[]; matches: number; partial: boolean }

export type CallReport = {
  /** For each of a patch's paths, whether its file is gone. A file that was moved has the next path now. */
  fates?: readonly ("deleted" | "moved" | undefined)[]
  /** Of a command: the folder that it was given to run in, and where the host's notes start in its result. */
  run?: { folder?: string; outputChars: number; ending?: Ending }
  found?: Found
}
