// Finds in a command's output how it went and why it failed, for the usual test runners, compilers and linters.

import { POLICY } from "../../policy.ts"
import type { CallFacts } from "../../transcript/facts.ts"
import { type Call, mainArgOf } from "../../transcript/transcript.ts"
import { type Line, linesOf } from "./lines.ts"

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"))

/** Lines that prove no failure whatever words they hold: the names of tests, source code, diffs and commits. */
const HARMLESS = anyOf(
  /^(?:ok \d|[✓✔√]|\(pass\)|PASS\b|--- PASS|=== RUN|# Subtest)|(?:\.\.\. ok|\bPASSED(?: +\[.*)?|# TODO\b.*)$/,
  /^(?:[+>]|-(?!--)|\/\/|\/?\* |\d+ ?[|│]|[^\s:]+:\d+:(?!\d| (?:fatal )?error| \w+Error))/,
  /^(?:std(?:out|err) \| |(?=\d*[a-f])[\da-f]{7,40} |\[[\w./-]+ (?:\(root-commit\) )?[\da-f]{7,}\] |OK \()/,
)

/** A command that shows text which was there before. */
const VIEWER =
  /^\s*(?:(?:cd|echo|ls|find|wc|sort|cat|nl|sed|head|tail|grep|rg|Get-Content|git (?:--no-pager |-C \S+ )*(?:log|show|diff|blame|grep|status|branch))(?:\s|$)|$)/
/** A run's output is often saved first and viewed afterwards. */
const SAVED_OUTPUT = /[./_-](?:logs?|out|output|err|txt|tap|te?mp)\b|\$\(/
/** Characters past which a command is more than a look at some files. */
const VIEWING_CHARS = 1000

const isViewerError = ({ text }: Line): boolean =>
  /^(?:[\w/]+: .*(?:No such file or directory|Permission denied|not found)$|fatal: )/.test(text)

/** Whether a command only shows sources, documents or commits. A failure that those speak of is not its own. */
function onlyViews(command: string): boolean {
  if (command.length > VIEWING_CHARS || SAVED_OUTPUT.test(command)) return false
  const listed = command.replace(/"[^"]*"|'[^']*'|>&\d/g, "_").split(/[|&;\n]/)
  return listed.every((one) => VIEWER.test(one))
}

/** The summary line of a run that failed. */
const FAILED = anyOf(
  /(?<![\w.#-])[1-9]\d* (?:(?:tests?|specs?|checks?|examples?|suites?) )?(?:failed|failing|failures?|fail$|errors?\b(?! [a-z]{3,}(?<!generated|found|and)\b)|[Ee]rror\(s\)|offenses? detected)/,
  /\b(?:Failures|Failed|Errors|failures|errors|failed)[:=] *[1-9]\d*(?:[,;)]|\.?$)|^[#ℹ] (?:fail|cancelled) [1-9]/,
  /^(?:FAIL(?:ED|URES?)?[!:]?$|(?:\[\w+\] )?BUILD FAIL|Build (?:FAILED|failed)|Failed to compile|test result: FAILED|\*\* \w+ FAILED)/,
)

/** What a build tool or a script says when something that it ran has failed. */
const GAVE_UP =
  /^(?:g?make(?:\[\d+\])?: \*\*\*|ninja: build stopped|ELIFECYCLE |Automatic merge failed|BEGIN failed--)|(?:^(?:[Ee]xit|EXIT)(?:[ _](?:code|CODE|status))?[:= ]+|\bexiting with code )[1-9]\d*\.?$/

/** The summary line of a run that went well. */
const PASSED = anyOf(
  /(?<![\w.#-])\d+ (?:(?:tests?|specs?|checks?) )?(?:passed|passing|pass$)|\b0 (?:failures|errors)\b|^[#ℹ] pass \d/,
  /^(?:OK\b|ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS$|Passed!|(?:\[\w+\] )?BUILD SUCCESS|Build succeeded|Finished .* target|All checks passed|Success: no issues)/,
  /^(?:✓ built in|✓ Compiled successfully|Checked \d+ files? in|added \d+ packages?|\d+ files? changed|\[[\w./-]+ (?:\(root-commit\) )?[\da-f]{7,}\] )/,
)

/** A line that says what went wrong. */
const CAUSE = anyOf(
  /^(?:(?:Uncaught|Caused by:|E|Unhandled exception\.|Exception in thread "[^"]*") +)?[\w.$\\:]*(?:Error|Exception)(?: \[\w+\])?(?:: .*[^,;{(]$|$)/,
  /^(?:\S+ )?(?:error|fatal|fatal error)(?:\[\w+\])?: .*[^,;{(]$|^(?:\S+ )?\[?(?:ERROR|FATAL)\]?:? +\S|^npm (?:ERR!|error) \S/,
  /[:)] (?:- )?(?:fatal )?error\b[ :[]|^\d+:\d+ +error |^e: \S|^\S+\.go:\d+:\d+: |^\S+\.\w+:\d+:\d+:? (?:[A-Z]+\d+ |lint\/)|^(?:PHP )?(?:Fatal|Parse) error: /,
  /^(?:panic: |thread '.*' .*panicked at|assertion .*failed|E {3,}\S|\*\* \(\w[\w.]*\) |Failure\/Error: |Failed asserting )|\(\w+Error\)$/,
  /: (?:command not found|not found|No such file or directory|Permission denied)$|undefined reference to|is not recognized as /,
  /(?:^|: line \d+: +\d+ )(?:Segmentation fault|Bus error|(?:Aborted|Killed|Terminated)(?:$| {2}| \(core))|: Assertion .* failed\.$|^SUMMARY: \w+Sanitizer: |^CONFLICT \(/,
)

/** A line that names a test or a check that failed. */
const FAILED_TEST =
  /^(?:not ok\b|(?:--- )?FAIL(?:ED)?:?\s+\S|[✗✘✕×✖●] \S|\(fail\) |Failed \S+ \[|rspec \S+:\d)|\sFAILED(?: +\[.*)?$/

/** Lines that are too ordinary to prove a failure, but that explain one. */
const DETAIL = anyOf(
  /^\S+\.\w+:\d+(?::\d+)?: (?!warning|note)\S|^--> \S+:\d|^\d+\) \S/,
  /^(?:[Ee]xpected|Received|[Aa]ctual|got|left|right)\b[^:]{0,20}: +\S/,
)
/** What Maven and npm add to every error. */
const ADVICE =
  /^(?:\[ERROR\] (?:To see the full|Re-run Maven|For more information|(?:-> )?\[Help)|npm (?:ERR!|error) A complete log)/
const TROUBLE =
  /\b(?:errors?|fail(?:ed|ure)?|cannot|can't|could not|unable|denied|invalid|unknown|missing|not found)\b/i

export type Verdict = {
  /** Whether the output reports a failure, whatever the exit code was. */
  failed: boolean
  /** The lines that sum up the run, and those that say why it failed, each with the most telling first. */
  summary: Line[]
  causes: Line[]
}

/** The lines without those that repeat an earlier error at another position. */
function distinct(lines: readonly Line[]): Line[] {
  const byMessage = new Map<string, Line>()
  for (const line of lines) {
    const message = line.text
      .slice(0, POLICY.excerpts.lineChars)
      .trim()
      .replace(/^\S*\d\S* /, "")
      .replace(/\d+/g, "")
    if (!byMessage.has(message)) byMessage.set(message, line)
  }
  return [...byMessage.values()]
}

/** The line that ends each of Python's tracebacks, since an exception can have any name. */
function exceptionsIn(output: readonly Line[]): Set<Line> {
  const exceptions = new Set<Line>()
  let inside = false
  for (const line of output) {
    if (line.text.startsWith('  File "')) inside = true
    else if (inside && line.text[0] !== " ") {
      // What the program printed itself can land here too, so a single plain word does not count.
      if (/^[\w.<>]+: |^\w[a-z\d_]*[.A-Z][\w.]*$/.test(line.text)) exceptions.add(line)
      inside = false
    }
  }
  return exceptions
}

/** What a call printed, without the notes that the host added. */
export const outputOf = ({ raw, facts }: Call): Line[] => linesOf(raw.result.slice(0, facts.run?.outputChars))

/** Whether each call's output reports a failure. Every rendering of its digest asks. */
const reportsFailure = new WeakMap<CallFacts, boolean>()

export function verdictOf(call: Call, output: readonly Line[]): Verdict {
  const own = !call.raw.exitCode && onlyViews(mainArgOf(call)) ? output.filter(isViewerError) : output
  const all = own.map((line) => ({ line, start: line.text.slice(0, POLICY.excerpts.lineChars).trim() }))
  const suspect = all.filter(({ start }) => !HARMLESS.test(start))
  const matching = (pattern: RegExp, among = suspect): Line[] =>
    among.filter(({ start }) => pattern.test(start)).map(({ line }) => line)

  const [failures, passes] = [[...matching(GAVE_UP), ...matching(FAILED)], matching(PASSED, all)]
  const exceptions = exceptionsIn(output)
  const causes = suspect.filter(({ line, start }) => exceptions.has(line) || CAUSE.test(start)).map(({ line }) => line)
  const tests = matching(FAILED_TEST)
  // Tests that pass often print the errors that they provoke, so an error counts only if no success follows it.
  const lastPass = passes.at(-1)?.at ?? -1
  const failed = failures.length > 0 || tests.length > 0 || causes.some(({ at }) => at > lastPass)
  reportsFailure.set(call.facts, failed)
  if (!failed && !call.raw.exitCode) {
    // Cargo sums up each of its suites, and the last is often empty.
    const telling = passes.filter(({ text }) => !/\b0 passed/.test(text))
    return { failed, summary: (telling.length > 0 ? telling : passes).slice(-1), causes: [] }
  }

  // A warning has its position on the next line too, which would pass for that of the error.
  const details = matching(
    DETAIL,
    all.filter((_, at) => !all[at - 1]?.start.startsWith("warning")),
  )
  // The first cause and the first test that failed say more together than any two of one kind.
  const known = [causes[0], tests[0], details[0], ...causes, ...tests, ...details].filter((line) => line !== undefined)
  const guessed = (): Line[] => [...matching(TROUBLE), ...(failed ? [] : suspect.slice(-1).map(({ line }) => line))]
  const summary = failures.slice(-1)
  return {
    failed,
    summary,
    causes: distinct(known.length > 0 ? known : guessed()).filter(
      (line) => line !== summary[0] && !ADVICE.test(line.text),
    ),
  }
}

/** Whether a command failed although its exit code does not say so, as behind a pipe. */
export function hidesFailure(call: Call): boolean {
  if (call.facts.kind !== "shell" || call.raw.exitCode) return false
  return reportsFailure.get(call.facts) ?? verdictOf(call, outputOf(call)).failed
}
