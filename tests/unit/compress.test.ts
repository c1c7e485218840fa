// The compress tool, and the reminders to use it.
import { describe, expect, test } from "vitest"
import { call, code, idle, shell, step, user, write } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { compressTool } from "../../lib/tools/compress.ts"
import { recallTool } from "../../lib/tools/recall.ts"

const BY_HAND = { strategies: { stale: { enabled: false } } }
const work = (count, from = 0) => Array.from({ length: count }, (_, at) => step(shell(`run${from + at}`)))

/** Steps 2 to 7 are `run0` to `run5`. */
async function started(options = {}, steps = work(6)) {
  const chat = conversation({ options: { ...BY_HAND, ...options } })
  await chat.play(user("Go"), ...steps, ...idle(1))
  const compress = async (args) => {
    const { text } = await chat.use(compressTool, args)
    return chat.after(step(call("compress", args, text)))
  }
  return { chat, compress }
}

const shown = (sent) => [0, 1, 2, 3, 4, 5].filter((at) => sent.includes(code(`run${at}`))).join("")

test.for([
  [{ refs: "2-4" }, "345"],
  [{ refs: "#2 – #3, 6" }, "235"],
  [{ refs: "steps 4 to 2" }, "345"],
  [{ refs: [2, "5"] }, "1245"],
  [{ from: 3, to: "#5" }, "045"],
])("%j names the calls that go", async ([args, left]) => {
  expect(shown(await (await started()).compress(args))).toBe(left)
})

test("a summary stands for past work in the model's own call, and the original stays recallable", async () => {
  const { chat, compress } = await started({}, [...work(3), step(write("a.ts"))])
  const sent = await compress({ refs: "2-5", summary: "The build is green." })
  expect(sent).toContain("#2-5 past work, summarised by you in the compress call #7; changed a.ts")
  expect(chat.requests.at(-1).filter(({ author }) => author === "user")).toMatchObject([{ text: "Go" }])
  expect((await chat.use(recallTool, { ref: "3" })).text).toContain(code("run1"))
})

test("in manual mode the model may compress only when the user asks", async () => {
  const { chat, compress } = await started({ manualMode: { enabled: true } })
  await expect(compress({ refs: "2-4" })).rejects.toThrow("Manual mode is on")
  await chat.play(user("Compress the early work."))
  expect(shown(await compress({ refs: "2-4" }))).toBe("345")
})

test("a later range takes in an earlier summary", async () => {
  const { chat, compress } = await started()
  await compress({ refs: "2-4", summary: "First summary." })
  await chat.play(...work(2, 6), ...idle(1))
  const sent = await compress({ refs: "2-11", summary: "Second summary." })
  expect([sent.includes("First summary."), sent.includes("Second summary."), shown(sent)]).toEqual([false, true, ""])
  expect((await chat.use(recallTool, { ref: "9.args" })).text).toContain("First summary.")
})

test("protected content in a range is carried through whole", async () => {
  const steps = [
    ...work(2),
    step(call("skill", {}, code("skill"))),
    user("Mind the gap."),
    step(call("notes", {}, code("notes"))),
  ]
  const { compress } = await started({ compress: { protectedTools: ["notes"] } }, steps)
  const sent = await compress({ refs: "2-6", summary: "Done." })
  for (const kept of [code("skill"), code("notes"), "Mind the gap."]) expect(sent).toContain(kept)
  expect(shown(sent)).toBe("")
})

test("a summary that is not much smaller than its range is refused", async () => {
  await expect((await started()).compress({ refs: "2", summary: code("wordy", 700) })).rejects.toThrow(
    "saves too little",
  )
})

test("unknown references are refused with a list of what may be named", async () => {
  await expect((await started()).compress({ refs: "m0001-m0004" })).rejects.toThrow(
    /m0001.*You may name:\n#2 bash `run0`/s,
  )
})

describe("reminders", () => {
  const LIMITED = { ...BY_HAND, compress: { maxContextLimit: 12_000 } }
  const count = (sent) => sent.split("The context is large").length - 1
  const reminded = async (options, steps = work(80)) => {
    const chat = conversation({ options })
    return { chat, sent: await chat.after(user("Go"), ...steps) }
  }

  test("stay as sent, back off and stop", async () => {
    const { chat, sent } = await reminded(LIMITED)
    const at = chat.requests.at(-1).flatMap(({ calls }, position) => (count(calls[0]?.result ?? "") ? [position] : []))
    expect([at[1] - at[0], at[2] - at[1], at.length]).toEqual([5, 10, 3])
    expect(sent).toMatch(/#2 bash `run0` \(\d+ tokens\)/)
    expect(chat.rewrites()).toBe(0)
  })

  test("can be reworded", async () => {
    expect((await reminded({ ...LIMITED, prompts: { reminder: "Tidy up." } }, work(12))).sent).toContain("Tidy up.")
  })

  test.for([
    ["the strategies keep the context small enough", { compress: { maxContextLimit: 25_000 } }, work(80)],
    ["manual mode is on", { ...LIMITED, manualMode: { enabled: true } }, work(20)],
    ["nothing could be compressed", LIMITED, [step(call("skill", {}, code("skill", 20_000))), ...idle(3)]],
  ])("are not sent when %s", async ([, options, steps]) => {
    expect(count((await reminded(options, steps)).sent)).toBe(0)
  })

  test("none comes right after a compaction", async () => {
    const summary = { ...user("What happened so far."), author: "summary" }
    const { chat, sent } = await reminded(LIMITED, [summary, step(shell("a", code("a", 20_000))), ...work(3)])
    expect(count(sent)).toBe(0)
    expect(count(await chat.after(...work(1, 3)))).toBe(1)
  })
})

test("a compress call cuts nothing once an agent with pruning off has taken over", async () => {
  const { chat } = await started({ agents: { plan: { enabled: false } } })
  const args = { refs: "2-4" }
  await chat.play(step(call("compress", args, (await chat.use(compressTool, args)).text)))
  chat.world.agent = "plan"
  expect(shown(await chat.after())).toBe("012345")
})
