// When and how each version of OpenCode compacts a session. tests/e2e/reacting.test.ts compares this with the real ones.
import type { Block, Prompt } from "../provider/prompt.ts"
import { type Answer, promptTokens } from "../provider/reply.ts"
import { HOSTS } from "./hosts.ts"
import type { History, Message, Outgoing, Plugin } from "./plugin.ts"
import { SUMMARY } from "./reacting-model.ts"
import { filler, type Wire } from "./simulated-wire.ts"
import type { HostName, Task } from "./task.ts"

export interface SimulatedSession {
  task: Task
  history: History
  wire: Wire
  plugin?: Plugin
  /** Stores a message, and puts it at the end of the visible ones. */
  append(message: Pick<Message, "author" | "text"> & Partial<Message>): Message
}

export interface Compaction {
  /** Whether it also checks after a turn's closing answer, and then has the model go on. */
  checksAfterAnswer: boolean
  isDue(session: SimulatedSession): boolean
  /** False where no summary could be had, which ends the turn. `refused` says that the last request was too long. */
  compact(session: SimulatedSession, refused: boolean): Promise<boolean>
}

const RESULT_CHARS = 2000
const IMAGE_TOKENS = 1500
const MOST_KEPT_TOKENS = 15_000

/** Both hosts guess sizes in this way. */
const guessTokens = (text: string): number => Math.round(text.length / 4)

const total = (sizes: readonly number[]): number => sizes.reduce((sum, size) => sum + size, 0)

const reportedTokens = ({ usage }: Message): number =>
  usage ? promptTokens(usage) + usage.output + usage.reasoning : 0

const textBlock = (role: Block["role"], text: string): Block => ({ role, kind: "text", text })

function flatten(messages: readonly Message[], resultChars: number, withReasoning = true): string {
  const linesOf = ({ author, reasoning, text, calls }: Message): string[] => [
    ...(reasoning && withReasoning ? [`[Assistant reasoning]: ${reasoning}`] : []),
    ...(text ? [`[${author === "user" ? "User" : "Assistant"}]: ${text}`] : []),
    ...calls.map(
      ({ tool, args, result }) =>
        `[Assistant tool call]: ${tool}(${JSON.stringify(args)})\n[Tool result]: ${result.slice(0, resultChars)}`,
    ),
  ]
  return messages.map((message) => linesOf(message).join("\n")).join("\n\n")
}

/** The start of the longest run of newest messages that fits in `budget`. */
function startOfNewest(messages: readonly Message[], budget: number, sizeOf: (message: Message) => number): number {
  let used = 0
  const tooOld = messages.findLastIndex((message) => {
    used += sizeOf(message)
    return used > budget
  })
  return tooOld + 1
}

const V1 = {
  question: "What did we do so far?",
  systemTokens: 113,
  instructionTokens: 400,
  messageTokens: 10,
  callTokens: 40,
}
const V1_CONTINUE =
  "Continue if you have next steps, or stop and ask for clarification if you are unsure how to proceed."

/** A step after the limit, in a request of its own that shares no cache. The newest messages stay as they are. */
const v1: Compaction = {
  checksAfterAnswer: true,

  isDue({ task, history }) {
    const last = history.all.findLast(({ usage }) => usage)
    return last?.author === "model" && reportedTokens(last) >= HOSTS.v1.usable(task.model)
  },

  async compact({ task, history, wire, plugin, append }, refused) {
    const previous = history.visible.find(({ author }) => author === "summary")
    const messages = history.visible.slice(previous ? 2 : 0)
    // After a refusal it summarises only the earlier turns, if there are any, and repeats the user's last message.
    const lastPrompt = messages.findLastIndex(({ author }) => author === "user")
    const replays = refused && messages.findIndex(({ author }) => author === "user") < lastPrompt
    const candidates = replays ? messages.slice(0, lastPrompt) : messages
    const budget = Math.min(MOST_KEPT_TOKENS, Math.max(2000, Math.floor(HOSTS.v1.usable(task.model) / 4)))
    const sizeOf = ({ reasoning, text, calls }: Message): number =>
      V1.messageTokens +
      V1.callTokens * calls.length +
      guessTokens(JSON.stringify([reasoning, text, calls.map(({ args, result, media }) => [args, result, media])]))
    const firstPrompt = candidates.findIndex(({ author }) => author === "user")
    const tailStart = Math.max(firstPrompt, startOfNewest(candidates, budget, sizeOf))
    const keepsTail = tailStart > 0 && tailStart < candidates.length
    const head = keepsTail ? candidates.slice(0, tailStart) : candidates

    const question = append({ author: "user", text: V1.question })
    const conversation = flatten((await plugin?.prune("summary", head))?.messages ?? head, RESULT_CHARS)
    const prompt: Prompt = {
      model: task.model.id,
      tools: [],
      system: [textBlock("system", filler(V1.systemTokens))],
      blocks: [textBlock("user", `${conversation}\n${previous?.text ?? ""}${filler(V1.instructionTokens)}`)],
    }
    const answer = wire.send("compaction", prompt, () => SUMMARY)
    if (!answer) return false
    const summary = append({ author: "summary", text: SUMMARY.text, usage: answer.usage })
    history.visible = [question, summary, ...(keepsTail ? messages.slice(tailStart) : [])]
    append({ author: "user", text: replays ? (messages[lastPrompt]?.text ?? "") : V1_CONTINUE })
    return true
  },
}

const V2 = {
  instructionTokens: 600,
  keptResultChars: 1250,
  checkpointTokens: 40,
  shrinkAfterRefusal: [0.85, 0.7, 0.5, 0.35],
}

const KEPT_OPENING = "<recent-context>"

/** The last reported size, and a guess at what has come since. The plugin has no say in it. */
function measureAhead({ visible }: History): number {
  const last = visible.findLastIndex(({ author }) => author === "model")
  const results = visible[last]?.calls.map(({ result, media }) => guessTokens(result) + IMAGE_TOKENS * media.length)
  const later = visible.slice(last + 1).map(({ text }) => guessTokens(text))
  return (visible[last] ? reportedTokens(visible[last]) : 0) + total([...(results ?? []), ...later])
}

const guessPrompt = ({ tools, system, blocks }: Prompt): number =>
  total([...tools, ...system, ...blocks].map(({ text }) => guessTokens(text)))

/** Before a request would reach the limit, continuing the cached prompt where that fits. No result stays whole. */
const v2: Compaction = {
  checksAfterAnswer: false,

  isDue: ({ task, history }) =>
    history.visible.at(-1)?.author !== "summary" && measureAhead(history) >= HOSTS.v2.usable(task.model),

  async compact({ task: { model }, history, wire, plugin, append }, refused) {
    const { visible } = history
    const outgoing: Outgoing = (await plugin?.prune("aside", visible)) ?? { messages: visible, tools: [] }
    // It keeps whole turns other than the first, as text with shortened results. Within a turn of which it has kept
    // some before, it keeps the steps since.
    const newest = startOfNewest(visible, MOST_KEPT_TOKENS, (message) =>
      guessTokens(flatten([message], V2.keptResultChars)),
    )
    const prompts = visible.flatMap(({ author }, at) => (author === "user" && at > 0 ? [at] : []))
    const sinceKept = visible[0]?.text.includes(KEPT_OPENING) ? 1 : visible.length
    const kept = visible.slice(prompts.findLast((at) => at <= newest) ?? prompts.at(-1) ?? sinceKept)
    const older = outgoing.messages.filter(({ time }) => time < (kept[0]?.time ?? Number.POSITIVE_INFINITY))

    const asText = (resultChars: number): Prompt => ({
      ...wire.promptFor({ ...outgoing, messages: [] }),
      tools: [],
      blocks: [textBlock("user", flatten(older, resultChars, false))],
    })
    const shortenedTo = (room: number): Prompt =>
      [wire.promptFor({ ...outgoing, messages: older }), asText(Number.POSITIVE_INFINITY), asText(RESULT_CHARS)].find(
        (prompt) => guessPrompt(prompt) + V2.instructionTokens <= room,
      ) ?? asText(0)
    const ask = (prompt: Prompt): Answer | undefined => {
      const blocks = [...prompt.blocks, textBlock("user", filler(V2.instructionTokens))]
      return wire.send("compaction", { ...prompt, blocks }, () => SUMMARY)
    }

    const size = measureAhead(history)
    const usable = HOSTS.v2.usable(model)
    const fits =
      !refused && size + V2.instructionTokens <= Math.max(usable, model.context - Math.min(16_000, model.output))
    const first = fits ? wire.promptFor(outgoing) : shortenedTo(refused ? Math.min(usable, 0.85 * size) : usable)
    let answer = ask(first)
    for (const share of V2.shrinkAfterRefusal) answer ??= ask(shortenedTo(share * guessPrompt(first)))
    if (!answer) return false
    const recent = kept.length > 0 ? `\n${KEPT_OPENING}\n${flatten(kept, V2.keptResultChars)}` : ""
    history.visible = []
    append({
      author: "summary",
      text: `${filler(V2.checkpointTokens)}\n${SUMMARY.text}${recent}`,
      usage: answer.usage,
    })
    return true
  },
}

export const COMPACTIONS: Record<HostName, Compaction> = { v1, v2 }
