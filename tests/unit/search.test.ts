// Searching what was pruned, through `recall` and `/dcp search`.
import { expect, test } from "vitest"
import { code, idle, read, shell, step, user } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { recallTool } from "../../lib/tools/recall.ts"

/** A session in which these calls, numbered from 2, are long past. */
async function past(...calls) {
  const { chat, dcp } = commandLine({ options: { schedule: "eager" } })
  await chat.after(user("Go"), ...calls.map((call) => step(call)), ...idle(40))
  return { dcp, find: async (query, more = {}) => (await chat.use(recallTool, { query, ...more })).text }
}

const padded = (text) => `${code("before")}\n${text}\n${code("after")}`
const refsIn = (found) => [...found.matchAll(/^#(\S+)/gm)].map(([, ref]) => ref)

const TWO_LINES = "if (late) {\n    refund(order)"

test.for([
  ["two verbatim lines", TWO_LINES, TWO_LINES],
  ["two lines with their numbers", TWO_LINES, "78: if (late) {\n79:     refund(order)"],
  ["two lines written as one", TWO_LINES, "if (late) { refund(order)"],
  ["lines that end in CRLF", TWO_LINES.replace("\n", "\r\n"), TWO_LINES],
  ["a phrase in quotes", "the disk is full", '"disk is full"'],
  ["a phrase in curly quotes", "the disk is full", "“Disk is FULL”"],
  ["a decomposed accent", "caf\u00e9 ferm\u00e9", "cafe\u0301 ferme\u0301"],
  ["a composed accent", "cafe\u0301 ferme\u0301", "caf\u00e9 ferm\u00e9"],
  ["ligatures and full-width letters", "the ﬁnal ＡＰＩ key", "final api key"],
  ["a dotted capital I", "İİİ İstanbul", "istanbul"],
  ["Chinese", "这个模块在启动时验证访问权限。", "验证访问权限"],
  ["lines in a string of JSON", JSON.stringify('say("hi")\nexit()'), 'say("hi")\nexit()'],
  ["Chinese that JSON has escaped", String.raw`{"msg": "\u9a8c\u8bc1\u5931\u8d25"}`, "验证失败"],
  ["a part of a word", "const autoretrybudget = 5", "retrybudget"],
])("the phrase is found as %s", async ([, text, query]) => {
  const { find } = await past(shell("a"), read("a.ts", padded(text)), shell("b"))
  const found = await find(query)
  expect(found).toMatch(/^1 match of the phrase.*\n#3 read a.ts\n/)
  expect(found).toContain(`\n  78: ${text.split(/\r?\n/)[0]}\n`)
})

test.for([
  ["words on adjacent lines", "host: staging\nport: 5433", "port staging"],
  ["the parts of an identifier", "const maxRetryBudget = 5", "retry budget"],
  ["an identifier in another style", "MAX_RETRY_BUDGET=5", "maxRetryBudget"],
  ["words that start lines in JSON", JSON.stringify("Steps:\nrestart it\ntimeout is high"), "timeout restart"],
  ["a question", "Payment webhook failed: the signature expired", "Why was the payments webhook failing?"],
  ["a question with a word that is nowhere", "STAGING_DB_PORT=5433", "which port has the staging database"],
  ["Chinese words that stand apart", "管理员每天都要删除备份数据。", "管理员删除数据"],
  ["Russian words that stand apart", "Сервер не смог открыть файл", "файл сервер"],
])("%s are found before texts that have only some of them", async ([, text, query]) => {
  const decoy = padded("export a budget for staging\n\n管理员 payment сервер")
  const { find } = await past(shell("a", decoy), shell("b", padded(text)), shell("c", decoy))
  const found = await find(query)
  expect(refsIn(found)[0]).toBe("3")
  for (const line of text.split("\n")) expect(found).toContain(line)
})

test("a phrase is found across colour codes, and shown without them between its neighbours", async () => {
  const { find } = await past(shell("t", padded("Suites\n\x1b[31m2 failed\x1b[39m, \x1b[1m40\x1b[0m passed\nTime")))
  expect(await find("2 failed, 40 passed")).toMatch(/\n {2}78: Suites\n {2}79: 2 failed, 40 passed\n {2}80: Time$/)
})

test("the phrase as whole words comes first, then inside words, then its words, whatever their age", async () => {
  const texts = ["shard 1 is down", "shard 17 is down", "1 of them is the shard", "another shard"]
  const { find } = await past(...texts.map((text, at) => shell(`job${"abcd"[at]}`, `${"x\n".repeat(900)}${text}`)))
  expect(refsIn(await find("shard 1"))).toEqual(["2", "3", "4"])
})

test("a file's name in the query picks among texts with the same words", async () => {
  const { find } = await past(...["web", "api", "cli"].map((name) => read(`${name}.toml`, padded("timeout = 30"))))
  expect(refsIn(await find("api timeout"))[0]).toBe("3")
})

test.for([7, 207, 19_999])("record %i is picked out of a megabyte line of JSON", async (customer) => {
  const records = Array.from({ length: 20_000 }, (_, at) => ({ customer: at, note: "ﬁ…", status: "overdue" }))
  const { find } = await past(shell("curl", JSON.stringify(records)))
  const found = await find(`customer ${customer} overdue`)
  expect(found).toContain(JSON.stringify(records[customer]))
  expect(found.length).toBeLessThan(500)
})

test("words that are nowhere are named, and a query that matches nothing says so", async () => {
  const { find } = await past(shell("a", padded("the ingress is open to github")))
  expect(await find("GitHub ingress")).not.toContain("Found nowhere")
  expect(await find("kubernetes ingress")).toContain("Found nowhere: kubernetes.")
  for (const query of ["walrus", "a3f9c21", "\u0301"]) expect(await find(query)).toMatch(/^Nothing that was pruned/)
})

test("a noisy log leaves room for other texts, and repeated lines are shown once", async () => {
  const quiet = padded("timeout = 30")
  const { find } = await past(shell("a", quiet), shell("b", quiet), shell("c", "timeout again\n".repeat(999)))
  const found = await find("timeout")
  expect(refsIn(found)).toEqual(["4", "3", "2"])
  expect(found).toMatch(/timeout = 30.*\(the same lines as in #3\)$/s)
})

const INVOICES = Array.from({ length: 25 }, (_, at) => `invoice n${at} is overdue\n${code(at, 400)}`).join("\n")

test.for(["is overdue", "overdue invoice"])("the pages of %j hold each match once", async (query) => {
  const { find } = await past(shell("a", INVOICES))
  const pages = await Promise.all([1, 2, 3].map((page) => find(query, { page })))
  expect(pages[1]).toContain("Page 2 of 3; ask for page 3")
  const invoices = pages.join().match(/invoice n\d+/g)
  expect([invoices.length, new Set(invoices).size]).toEqual([25, 25])
  await expect(find(query, { page: 4 })).rejects.toThrow("3 pages")
})

test("/dcp search gives the user the same, in pages and with control characters spelt out", async () => {
  const { dcp, find } = await past(shell("a", `${INVOICES}\nring \x07 the bell`))
  const body = (text) => text.replace(/^.*\n/, "")
  expect(await dcp("search Is overdue")).toContain("/dcp search Is overdue page 2 goes on")
  expect(body(await dcp('search "is overdue" page 2'))).toBe(body(await find("is overdue", { page: 2 })))
  expect(await dcp("search bell")).toContain("ring \\u0007 the bell")
  expect(await dcp("search")).toContain("Name what to look for")
  expect(await dcp(`search ${"x".repeat(1001)}`)).toContain("1000 characters at most")
})
