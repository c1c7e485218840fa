// What each strategy proposes.
import { describe, expect, test } from "vitest"
import {
  call,
  code,
  edit,
  failed,
  idle,
  read,
  shell,
  step,
  thinking,
  user,
  write,
} from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"
import { STRATEGY_NAMES } from "../../lib/strategies/table.ts"

const OFF = { enabled: false }

/** A conversation in which one strategy alone cuts, at once. */
function only(strategy, settings = {}) {
  const strategies = { ...Object.fromEntries(STRATEGY_NAMES.map((name) => [name, OFF])), [strategy]: settings }
  return conversation({ options: { schedule: "eager", strategies } })
}

/** The numbers of the calls that are cut after these steps. The first step is number 2. */
async function cutBy(strategy, steps, settings = {}) {
  const chat = only(strategy, settings)
  await chat.after(user("Go"), ...steps)
  const refs = (await chat.cuts()).map(({ ref }) => ref).filter((ref) => !ref.endsWith("thought"))
  return refs.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10))
}

describe("deduplication", () => {
  test("keeps the newest of equal calls, whatever the order of their keys", async () => {
    const calls = [
      call("grep", { a: 1, b: { c: 2, d: 3 } }, code(1)),
      call("grep", { b: { d: 3, c: 2 }, a: 1 }, code(1)),
    ]
    expect(await cutBy("deduplication", [step(calls[0]), step(calls[1])])).toEqual(["2"])
  })

  test.for([
    ["output", shell("make", code(1)), shell("make", code(2))],
    ["exit code", shell("make", code(1), 0), shell("make", code(1), 1)],
    ["arguments", shell("make", code(1)), shell("make all", code(1))],
    ["image", ...["a", "b"].map((url) => call("shot", {}, code(1), { media: [{ mime: "image/png", url }] }))],
  ])("leaves an earlier call whose %s differs", async ([, first, second]) => {
    expect(await cutBy("deduplication", [step(first), step(second)])).toEqual([])
  })

  test("a new result is never cut because its call id repeats an old one", async () => {
    const sent = await only("deduplication").after(user("Go"), step(shell("a")), step(shell("a")), step(shell("b")))
    expect(sent).toContain(code("b"))
    expect(sent.split(code("a"))).toHaveLength(2)
  })
})

describe("supersedeWrites", () => {
  const part = (from, lines) => read("a.ts", code("part", 13 * lines), { from, more: true })
  const patch = (...files) =>
    call("apply_patch", { patchText: files.map((file) => `*** Update File: ${file}\n+${code(1)}`).join("\n") })
  const todos = (item) => call("todowrite", { todos: [item] }, code(item))

  test.for([
    ["a whole read replaces writes, edits and reads", [write("a.ts"), edit("a.ts"), part(1, 9), read("a.ts")], "2,3,4"],
    ["a write replaces an earlier read", [read("a.ts"), write("a.ts")], "2"],
    ["another spelling of the path is the same file", [write("./src/../a.ts"), read("/project/a.ts")], "2"],
    ["Windows paths ignore case and slashes", [write("C:\\Src\\A.ts"), read("c:/src/a.ts")], "2"],
    ["other paths do not ignore case", [write("A.ts"), read("a.ts")], ""],
    ["a partial read replaces only what lies in its range", [part(10, 20), part(25, 20), part(5, 30)], "2"],
    ["a partial read replaces no write", [write("a.ts"), part(1, 50)], ""],
    ["a range no longer covers the same lines after an edit", [part(10, 20), edit("a.ts"), part(5, 30)], ""],
    ["a read with a shortened line is not whole", [write("a.ts"), read("a.ts", "x".repeat(2030))], ""],
    ["a failed read replaces nothing", [write("a.ts"), failed(read("a.ts"), "No such file")], ""],
    ["an edit replaces nothing", [read("a.ts"), edit("a.ts")], ""],
    ["a patch stays until all its files are shown", [patch("a.ts", "b.ts"), read("a.ts")], ""],
    ["a patch goes once all its files are shown", [patch("a.ts", "b.ts"), read("a.ts"), read("b.ts")], "2"],
    ["a todo list replaces older ones", [todos("a"), todos("b"), todos("c")], "2,3"],
  ])("%s", async ([, calls, expected]) => {
    const steps = calls.map((made) => step(made))
    expect((await cutBy("supersedeWrites", [...steps, ...idle(50)])).join()).toBe(expected)
  })

  const results = code("row")

  test("what a later view shows all of goes at once", async () => {
    expect(await cutBy("supersedeWrites", [step(write("a.ts", results)), step(read("a.ts", results))])).toEqual(["2"])
  })

  test("a file that is regenerated is seen before and after together, for as long as any fresh step", async () => {
    const steps = [read("r.csv", results), shell("make"), read("r.csv", results.replace("(7)", "(8)"))].map((c) =>
      step(c),
    )
    expect(await cutBy("supersedeWrites", [...steps, ...idle(3)])).toEqual([])
    expect(await cutBy("supersedeWrites", [...steps, ...idle(4)])).toEqual(["2"])
  })

  test("a file that is overwritten in order to split it stays while the parts are written", async () => {
    const parts = Array.from({ length: 10 }, (_, at) => step(write(`part${at}.ts`)))
    const steps = [step(read("big.ts", code("big", 6000))), step(write("big.ts", code("index", 60))), ...parts]
    expect(await cutBy("supersedeWrites", steps)).toEqual([])
  })

  test("a read does not replace an edit that ran beside it", async () => {
    expect(await cutBy("supersedeWrites", [step(edit("a.ts"), read("a.ts")), ...idle(1)])).toEqual([])
  })
})

describe("purgeErrors", () => {
  const failure = step(failed(write("a.ts", code("lost")), "EACCES: a.ts is read-only"))

  test("after four steps the large arguments go, and the error and the path stay", async () => {
    const chat = only("purgeErrors")
    expect(await chat.after(user("Go"), failure, ...idle(3))).toContain(code("lost"))
    const sent = await chat.after(...idle(1))
    expect(sent).not.toContain(code("lost"))
    expect(sent).toContain("write filePath: a.ts\nEACCES: a.ts is read-only")
  })

  test("a failed edit of a few lines counts as large", async () => {
    const small = step(failed(edit("a.ts", code("old", 70), "x"), "Could not find oldString."))
    expect(await only("purgeErrors").after(user("Go"), small, ...idle(4))).not.toContain("valueoldx1")
  })

  test("the wait is configurable", async () => {
    expect(await cutBy("purgeErrors", [failure, ...idle(1)], { turns: 1 })).toEqual(["2"])
  })

  test("the error is still shown once its step has gone stale", async () => {
    const sent = await conversation({ options: { schedule: "eager" } }).after(user("Go"), failure, ...idle(40))
    expect(sent).toContain("EACCES: a.ts is read-only")
  })
})

describe("stale", () => {
  test("a screenshot and its reasoning stay for six steps, and go some time after", async () => {
    const chat = only("stale")
    const shot = call("shot", {}, code("old", 300), { media: [{ mime: "image/png", url: "data:" }] })
    const early = await chat.after(user("Go"), thinking("A long thought.", step(shot)), ...idle(5))
    expect(early).toContain(code("old", 300))
    const sent = await chat.after(...idle(4))
    expect(sent).not.toContain(code("old", 300))
    expect(sent).not.toContain("A long thought.")
    expect(chat.requests.at(-1).flatMap(({ calls }) => calls.flatMap(({ media }) => media))).toEqual([])
  })

  test("everything about a file stays while it is being edited", async () => {
    const work = Array.from({ length: 10 }, (_, at) => [step(edit("a.ts", `old${at}`, `new${at}`)), ...idle(4)])
    const sent = await only("stale").after(user("Go"), step(read("a.ts", code("kept"))), ...work.flat())
    expect(sent).toContain("export const valuekeptx40 =")
    expect(sent).toContain("old0")
  })

  test("a large file goes before a small one, and one that was only read before one that was changed", async () => {
    const stepsKept = async (made) => {
      const chat = only("stale")
      await chat.after(user("Go"), step(made), ...idle(50))
      return (await chat.cuts()).find(({ ref }) => ref === "2").madeAt
    }
    const small = await stepsKept(read("a.ts", code(2, 300)))
    expect(await stepsKept(read("a.ts", code(1, 9000)))).toBeLessThan(small)
    expect(await stepsKept(write("a.ts", code(2, 300)))).toBeGreaterThan(small)
  })

  test("a finished file goes sooner once the user has moved on", async () => {
    const steps = (between) => [step(write("a.ts")), ...between, ...idle(18)]
    expect(await cutBy("stale", steps([]))).not.toContain("2")
    expect(await cutBy("stale", steps([user("Something else")]))).toContain("2")
  })

  test("a file printed by the shell counts as read", async () => {
    expect(await cutBy("stale", [step(shell("cat a.ts")), step(shell("make")), ...idle(6)])).toEqual(["3"])
  })
})
