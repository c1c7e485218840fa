// Generates what can happen in the life of a session.
import fc from "fast-check"
import { call, code, edit, failed, read, shell, write } from "../../harness/core/builders.ts"
import { MODELS, type ModelName } from "../../harness/hooks/models.ts"
import type { ToolCall } from "../../lib/transcript/message.ts"

export const PROTECTED = { tool: "vault_get", file: "/project/secrets.env" }
export const KEPT_TOOLS = ["skill", "task", "question", PROTECTED.tool]

export const imageOf = (name: string) => ({ mime: "image/png", url: `data:image/png;base64,${name}` })

type Making = { path: string; text: string; name: string }

/** `text` is new each time, and `name` is the call's own. */
const CALLS = {
  read: ({ path, text }) => read(path, text),
  sameRead: ({ path }) => read(path, code(path.replace(/\W/g, ""), 700)),
  sameWrite: ({ path }) => write(path, code(path.replace(/\W/g, ""), 700)),
  changedRead: ({ path, name }) => read(path, code(path.replace(/\W/g, ""), 900).replace("compute(30)", name)),
  testRun: ({ name }) =>
    shell("npm test", `${"\x1b[2m10%\r100%\x1b[0m waiting\n".repeat(20)}${code("passed", 300)}\nDone in ${name}`),
  partRead: ({ path, text }) => read(path, text, { from: 3, more: true }),
  write: ({ path, text }) => write(path, text),
  edit: ({ path, text }) => edit(path, "before", text),
  patch: ({ path, text }) => call("apply_patch", { patchText: `*** Update File: ${path}\n${text}` }, "Done"),
  shell: ({ name, text }) => shell(`make ${name}`, text, text.length % 3),
  web: ({ name, text }) => call("webfetch", { url: name }, `# 😀 The title 😀\n${text}`),
  image: ({ name }) => call("read", { filePath: `/project/${name}.png` }, "Image read", { media: [imageOf(name)] }),
  failedEdit: ({ path, text, name }) => failed(edit(path, text, "after"), `No match for ${name}`),
  longFailure: ({ path, text, name }) => failed(write(path, text), code(name, 300)),
  todo: ({ text }) => call("todowrite", { todos: [text.slice(0, 300)] }, text.slice(0, 300)),
  kept: ({ name, text }) => call(KEPT_TOOLS[text.length % KEPT_TOOLS.length] ?? "", { name }, text.slice(0, 900)),
  protectedRead: ({ text }) => read(PROTECTED.file, text.slice(0, 900)),
  instructions: ({ path, text }) => {
    const made = read(path, text.slice(0, 900))
    return { ...made, result: `${made.result}\n\n<system-reminder>\nInstructions from: ${path}.md\n</system-reminder>` }
  },
  running: ({ name }) => ({ ...shell(`watch ${name}`, ""), status: "running" }),
} satisfies Record<string, (making: Making) => ToolCall>

const kinds = Object.keys(CALLS) as (keyof typeof CALLS)[]

const callPlan = fc.record({
  kind: fc.constantFrom(...kinds, "read", "read", "sameRead", "shell", "shell", "shell", "web"),
  file: fc.nat(5),
  tokens: fc.constantFrom(300, 5, 300, 900, 2500),
  repeatsID: fc.boolean(),
})

export type CallPlan = typeof callPlan extends fc.Arbitrary<infer Plan> ? Plan : never

export const callFrom = ({ kind, file, tokens, repeatsID }: CallPlan, name: string): ToolCall => ({
  ...CALLS[kind]({ path: `/project/src/file${file}.ts`, text: code(name, tokens), name }),
  id: repeatsID ? "call_0" : name,
})

const rarely = fc.nat(7).map((roll) => roll === 7)
const model = fc.constantFrom(...(Object.keys(MODELS) as ModelName[]))
const event = <const Type extends string, Fields>(
  type: Type,
  fields: { [Key in keyof Fields]: fc.Arbitrary<Fields[Key]> },
) => fc.record(fields).map((values) => ({ type, ...(values as Fields) }))

const COMMANDS = [
  "sweep",
  "sweep",
  "sweep 3",
  "sweep 30",
  "restore all",
  "restore #",
  "pin #",
  "unpin",
  "off",
  "on",
  "on",
]
const OTHER_COMMANDS = ["decompress 1", "recompress 1", "stats", "context", "manual"]

const step = event("step", {
  calls: fc.oneof(
    { weight: 2, arbitrary: fc.tuple(callPlan) },
    { weight: 1, arbitrary: fc.array(callPlan, { minLength: 2, maxLength: 4 }) },
  ),
  reasoning: fc.constantFrom("none", "first", "first", "beforeEach"),
  remarkTokens: fc.constantFrom(0, 0, 20, 200),
  /** It has the time of the message before. */
  atOnce: rarely,
})

const turn = event("turn", {
  ending: fc.constantFrom("answer", "answer", "abort", "error"),
  pauses: rarely,
  attaches: rarely,
  /** The next message has the time of the last. */
  atOnce: rarely,
  model: fc.option(model, { freq: 2 }),
  agent: fc.constantFrom("build", "build", "build", "build", "forgetful"),
  command: fc.option(fc.constantFrom(...COMMANDS, ...OTHER_COMMANDS), { freq: 2 }),
  /** Picks the reference in a command. Where it is odd, the command follows the detour. */
  pick: fc.nat(30),
  /** Taken before the new message: an undo of some turns, or a fork that leaves them out. */
  detour: fc.constantFrom("none", "none", "none", "undo", "fork", "hostPrune"),
  turnsBack: fc.nat(2),
})

const happening = fc.oneof(
  { weight: 40, arbitrary: step },
  { weight: 8, arbitrary: turn },
  { weight: 2, arbitrary: event("restart", { losesMeter: rarely, clientFails: rarely }) },
  { weight: 1, arbitrary: event("compaction", { tail: fc.nat(12) }) },
  { weight: 2, arbitrary: event("compress", { from: fc.nat(30), span: fc.nat(20), summarises: fc.boolean() }) },
  { weight: 1, arbitrary: event("recall", { pick: fc.nat(30) }) },
)

export const scenario = fc.record({
  model,
  schedule: fc.constantFrom("cost", "cost", "eager"),
  reminds: fc.nat(7).map((roll) => roll >= 6),
  happenings: fc.array(happening, { maxLength: 90, size: "max" }),
})

export type Scenario = typeof scenario extends fc.Arbitrary<infer Value> ? Value : never
export type Happening = Scenario["happenings"][number]
