// What counts as in use, and so stays although it is old.
import { describe, expect, test } from "vitest"
import { answer, call, code, edit, idle, read, shell, step, user, write } from "../../harness/core/builders.ts"
import { conversation } from "../../harness/core/conversation.ts"

/** The paths and commands of the calls that are cut once these messages have been played, with every cut made at once. */
async function cutAfter(...messages) {
  const chat = conversation({ options: { schedule: "eager" } })
  await chat.after(user("Go"), ...messages)
  const cut = new Set((await chat.cuts()).map(({ ref }) => ref))
  return chat.history.flatMap(({ calls: [made] }, at) =>
    made && cut.has(`${at + 1}`) ? [made.args.filePath ?? made.args.command ?? made.tool] : [],
  )
}

const large = (path) => read(path, code(path.replace(/\W/g, ""), 6000))
const reads = (count) => Array.from({ length: count }, (_, at) => step(large(`m${at}.ts`)))
const modules = (cut) => cut.filter((name) => /^m\d+\.ts$/.test(name))

describe("an exploration", () => {
  test("waits while the model changes its files, however many steps that takes", async () => {
    const work = Array.from({ length: 15 }, (_, at) => [step(edit(`m${at}.ts`)), step(shell(`test ${at}`, "ok"))])
    const cut = modules(await cutAfter(...reads(20), ...work.flat()))
    expect(cut).toContain("m0.ts")
    expect(cut.filter((name) => Number(name.slice(1, -3)) >= 15)).toEqual([])
  })

  test("is not cut at the message that asks for the work", async () => {
    const explored = [...reads(6), ...idle(4), answer("This is how it works.")]
    expect(modules(await cutAfter(...explored, user("Now do it."), ...idle(10)))).toEqual([])
    expect(modules(await cutAfter(...explored, ...idle(10)))).not.toEqual([])
  })

  test("that goes on and on loses its older half, and no more", async () => {
    const cut = modules(await cutAfter(...reads(40)))
    expect(cut).toEqual(Array.from({ length: cut.length }, (_, at) => `m${at}.ts`))
    expect(cut.length).toBeGreaterThan(15)
    expect(cut.length).toBeLessThanOrEqual(20)
  })
})

describe("what the work is about", () => {
  const todo = (status) => step(call("todowrite", { todos: [{ content: "Mend cart.ts", status }] }))
  const cart = read("src/cart.ts", `export function applyDiscount() {}\n${code("cart", 6000)}`)

  test.for([
    ["the user names it", [user("Look at src/cart.ts again.")], true],
    ["the user names a symbol in it", [user("Why does applyDiscount round?")], true],
    ["the user names its topic", [user("The cart is wrong.")], true],
    ["an open todo names it", [todo("pending")], true],
    ["the plan names it", [step(write("PLAN.md", "1. Mend cart.ts"))], true],
    ["the user names something else", [user("Look at the invoices.")], false],
    ["only a finished todo names it", [todo("completed")], false],
  ])("a file where %s", async ([, messages, stays]) => {
    const cut = await cutAfter(step(cart), step(write("other.ts")), ...messages, ...idle(12))
    expect(cut.includes("src/cart.ts")).toBe(!stays)
  })

  test("a manifest outlasts source of its size, and a lock file does not", async () => {
    const files = ["package.json", "a.ts", "package-lock.json"].map((path) => step(read(path, code(path.length, 800))))
    expect(await cutAfter(...files, ...idle(6))).toEqual(["package-lock.json"])
    expect(await cutAfter(...files, ...idle(30))).not.toContain("package.json")
  })

  test("a large log goes after two steps, and a small one stays fresh", async () => {
    const logs = [step(shell("small", code("small", 300))), step(shell("large", code("large", 12_000)))]
    expect(await cutAfter(...logs, ...idle(1))).toEqual([])
    expect(await cutAfter(...logs, ...idle(2))).toEqual(["large"])
  })
})

describe("what the model fetches again", () => {
  const timesCut = async (first, again, name) =>
    (await cutAfter(step(first), ...idle(12), step(again), ...idle(20))).filter((cut) => cut === name).length

  test("stays far longer, whether by a read, a command or recall", async () => {
    expect(await timesCut(large("a.ts"), large("a.ts"), "a.ts")).toBe(1)
    expect(await timesCut(large("a.ts"), shell("cat a.ts"), "cat a.ts")).toBe(0)
    expect(await timesCut(shell("git log"), shell("git log"), "git log")).toBe(1)
    expect(await timesCut(shell("git log"), call("recall", { ref: "2" }, code(1)), "recall")).toBe(0)
  })

  test("is not the tests, run again after a change", async () => {
    const runs = [
      step(shell("test", code(1))),
      ...idle(9),
      step(edit("a.ts")),
      step(shell("test", code(2))),
      ...idle(9),
    ]
    expect((await cutAfter(...runs)).filter((name) => name === "test")).toHaveLength(2)
  })

  test("makes the session's next cuts wait longer", async () => {
    const later = (again) => [
      step(...["log", "diff", "blame"].map((command) => shell(command))),
      ...idle(9),
      step(shell("next")),
      step(...again.map((command) => shell(command))),
      ...idle(5),
    ]
    expect(await cutAfter(...later(["a", "b", "c"]))).toContain("next")
    expect(await cutAfter(...later(["log", "diff", "blame"]))).not.toContain("next")
  })
})

test.for([
  ["read and then written", [read("AGENTS.md", code("old")), write("AGENTS.md", code("rule"))]],
  ["printed by the shell", [shell("cat AGENTS.md", code("rule"))]],
  ["read, and then only its start", [read("sub/CLAUDE.md", code("rule")), shell("head -3 sub/CLAUDE.md", "Rules")]],
  ["a plan", [read(".opencode/plans/old.md", code("old")), read(".opencode/plans/p.md", code("rule"))]],
])("one copy stays of instructions that were %s", async ([, calls]) => {
  const chat = conversation({ options: { schedule: "eager", tidy: false } })
  const sent = await chat.after(user("Go"), ...calls.map((made) => step(made)), ...idle(120))
  expect(sent.split("export const valuerulex40 ")).toHaveLength(2)
  expect(sent).not.toContain("export const valueoldx40 ")
})
