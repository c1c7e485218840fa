// A conversation as every host adapter hands it to the core.

export type Args = Readonly<Record<string, unknown>>

/** An image or document, as a data URL. */
export type Media = { mime: string; url: string }

export type ToolCall = {
  /** The provider's id. It can repeat, so it is never an identity by itself. */
  id: string
  tool: string
  args: Args
  /** The output, or the error of a failed call. */
  result: string
  /** Where the result is only the start of a text, such as a child's report, the whole of it. */
  fullResult?: string
  media: readonly Media[]
  status: "done" | "failed" | "running"
  exitCode?: number
  /** The calls that it made in turn, where it ran a script. */
  inner?: readonly { tool: string; args: Args }[]
  /** The provider ran it, and takes its result back only as it was. */
  byProvider?: boolean
  /** The host itself no longer sends the result. */
  cleared?: boolean
  /** The user's own words came with the result. */
  carriesInstructions?: boolean
}

/** Tokens as the provider billed them. `input` excludes the cached ones and `output` excludes reasoning. */
export type Usage = { input: number; cacheRead: number; cacheWrite: number; output: number; reasoning: number }

/** One user message or model step. A message that the host does not send has no content. */
export type Message = {
  /** The host's id of a model's step. A fork changes it, so it serves only to read other programs' records. */
  id?: string
  /** `host` is a step that no model wrote, such as a shell command that the user ran. */
  author: "user" | "model" | "summary" | "host"
  /** When it was created. Forks keep this, unlike ids. */
  time: number
  text: string
  /** Undefined where there is none; empty where it is only encrypted. */
  reasoning?: string
  media: readonly Media[]
  calls: readonly ToolCall[]
  /** What relative paths are relative to. */
  directory: string
  /** The `provider/model` that wrote it. */
  model?: string
  usage?: Usage
}

/** Offsets into a text. */
export type Span = { start: number; end: number }

/** What became of a command that did not end by itself. */
export type Ending = "timed out" | "aborted" | "killed" | "started in the background"

/** What a search or a listing found. Each file has the offset of the line that names it. */
export type Found = { files: { at: number; matches: number }[]; matches: number; partial: boolean }

/** What a call did, whatever the host names its tools. */
export type Action = {
  /**
   * `list` is a search or listing of local files. `keep` is what nothing can replace: a skill, a sub-agent's report,
   * the user's answer. `summary` and `recall` are this plugin's own tools, or another pruner's like them.
   */
  kind: "read" | "write" | "edit" | "shell" | "list" | "todo" | "keep" | "summary" | "recall" | "other"
  /** Other names by which a user may protect it: its tool's on another host, and those of its inner calls. */
  aliases?: readonly string[]
  /** As the model wrote them. */
  paths: readonly string[]
  /** The argument that holds the command that it ran, or the text that it put into a file. */
  mainArg?: string
  /** Whether that text is a patch, whose lines start with `+`, `-` or a space. */
  isPatch?: boolean
  /** The argument that holds the text that an edit replaced. */
  replacedArg?: string
  /** What it returned is meant to guide the model for good. */
  lasting?: "memory"
  /**
   * Where the host or a plugin has attached rules or instructions to its result. They stay when the rest of it goes.
   */
  attachedRules?: readonly Span[]
  /** The lines that a read shows in full. `to` is infinite where it reached the end of the file. */
  lines?: { from: number; to: number }
  /**
   * For each of a patch's paths, whether the file was deleted or moved. The path after a moved one is its
   * destination.
   */
  fileRemovals?: readonly ("deleted" | "moved" | undefined)[]
  /** Of a command: the folder that it was given to run in, and where the host's notes start in its result. */
  run?: { folder?: string; outputChars: number; ending?: Ending }
  found?: Found
}

export type DescribeCall = (call: ToolCall) => Action

export const promptTokens = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite

export const isEmpty = (message: Message): boolean =>
  message.text === "" && message.reasoning === undefined && message.calls.length === 0 && message.media.length === 0
