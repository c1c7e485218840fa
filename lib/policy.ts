// Every tuned number that decides what is cut, when, and what stands in its place.
// These are choices. Facts about providers are in providers/, and facts about OpenCode in host/traits.ts.
// A step is one reply of the model. Tokens are estimates, and a share is a number from 0 to 1.

export const POLICY = {
  /** The newest steps, whose files and reasoning, or other results, stay unless the request would not fit. */
  freshSteps: { files: 6, results: 2 },

  /** Steps for which content stays after its last use: `usual` for 1,000 tokens, held between `least` and `most`. */
  lifetime: {
    /** A file that the model changed is needed again more often than one that it only read. */
    changedFile: { usual: 38, least: 6, most: 48 },
    readFile: { usual: 12, least: 6, most: 28 },
    /** Schemas, types and manifests are cheap to keep and dear to miss. Lock files and logs are the opposite. */
    reference: { usual: 50, least: 6, most: 100 },
    generated: { usual: 6, least: 6, most: 6 },
    /** A large log or page is cut early, while little follows it and the rewrite is short. */
    command: { usual: 6, least: 2, most: 6 },
    search: { usual: 6, least: 2, most: 6 },
    /** What other tools return can often not be had again by reading a file. */
    other: { usual: 14, least: 2, most: 30 },
  },
  /** Factors on every lifetime. Where commits are cheap a proposal is cut almost at once, so it is made later. */
  patience: { dearCommits: 0.9, cheapCommits: 1.05, noCache: 1.5 },
  /** The price of a cache read, as a share of a write, from which a commit on a prefix cache counts as cheap. */
  cheapCommitsFrom: 0.075,

  subAgent: {
    /** A further factor on lifetimes, since its report is written last, from all that it has read. */
    patience: 2,
    /** The share of the window that its history may fill before that ends. A longer one cannot keep it all anyway. */
    untilShare: 0.5,
    /**
     * In place of those under `window`. A sub-agent ends too soon to earn back a large rewrite, and a compaction
     * would leave it less.
     */
    window: { leastFreed: 0.7, freedShare: 0.9 },
  },

  exploration: {
    /** Steps without a read that end an exploration. */
    gapSteps: 3,
    /** Steps after its last read within which a message of the user's is taken to answer it. */
    answerSteps: 12,
    /** Reading steps past which the model is more likely to be going through files than collecting them. */
    longSteps: 28,
    /** That is taken for certain once it has filled this share of the window as well, or taken this many steps. */
    longShare: 0.65,
    endlessSteps: 48,
    /** Steps for which its files wait at least, for each step that it took to collect them. */
    waitShare: 0.5,
    /** Steps for which they wait in any case: about as many cache reads as fetching one again would cost. */
    leastWaitSteps: 12,
    /** Steps that the session must have taken since it began, for each of its reading steps that is cut. */
    stepsPerRead: 2,
  },
  /** The share of its lifetime that a finished file keeps once the user has written again without mentioning it. */
  movedOnShare: 0.5,
  /** Steps for which a file stays once the user, a todo or the plan mentions it. */
  mention: { name: 40, topic: 14 },
  refetch: {
    /** Steps for which content stays, for each time that the model had to fetch it again. */
    steps: 28,
    /** The share by which each such fetch lengthens every lifetime, and the steps in which that fades to half. */
    caution: 0.15,
    halfLifeSteps: 10,
  },
  /** The share of a file's lines that a later view must show for the earlier one to go once it is no longer fresh. */
  mostlyShown: 0.8,

  /** When waiting cuts are worth a rewrite of the cache. */
  schedule: {
    /** A cut is expected to save for this many requests, plus `shareOfWait` of those for which it has waited. */
    requestsAhead: 7,
    shareOfWait: 0.4,
    /** The same for a cut among the fresh steps. Waiting does not help it, since its rewrite only gets longer. */
    requestsAheadIfYoung: 5,
    /** What a token of context costs the model in attention and time on each request, as a share of plain input. */
    attention: 0.065,
    /** Tokens up to which a context is small enough for that not to count. */
    attentionFrom: 30_000,
    /** The share of cut tokens that the model is expected to fetch again. */
    refetchShare: 0.04,
    /** A commit changes what the model sees, so it is charged this share of a request even where it is free. */
    friction: { cached: 0.08, uncached: 0.5 },
    /** Should the session end right after a commit, it may have cost this share more than with no plugin. */
    risk: 0.04,
    /**
     * The share of the bill that must stay saved after a commit that pays only in attention. A local server has no
     * reads to save on.
     */
    keptSaving: { billed: 0.05, local: 0.2 },
    /** Tokens below which a batch is not worth changing the request for. */
    smallestBatch: 500,
    /** Steps between two commits that each cost a model its train of thought in the middle of a turn. */
    stepsBetweenInterruptions: 30,
  },

  /** `compress.maxContextLimit`. */
  limit: {
    /** The share of the window that applies where the user wrote no limit. */
    defaultShare: 0.7,
    /** Shares of the limit: what a commit aims to leave, and what it must free, or the next is soon due. */
    target: 0.6,
    leastFreed: 0.25,
  },

  /** Keeping clear of the host's compaction. The room is the usable window less the host's own prompt. */
  window: {
    /** The window is nearly full within the largest recent step of its end, held between these shares of it. */
    margin: { least: 0.04, most: 0.3 },
    /** The share of the room that stale content must free to be cut by itself. */
    leastFreed: 0.2,
    /** The share of the room that a forced commit frees. At most half, so that a wrong guess costs half the reads. */
    freedShare: 0.5,
    /** Where fresh steps must go, room is made for this many more. */
    stepsOfRoom: 2,
    /**
     * Shares of the room: what a commit must free to be preferred to a cheaper compaction, and what may be
     * uncuttable.
     */
    preferredToCompaction: { freed: 0.3, leftAtMost: 0.35 },
    /**
     * Where this share of the history or of the window can never be cut, the host will compact sooner or later, and
     * only money counts.
     */
    uncuttableShare: 0.22,
    /** Steps within which such a compaction is near enough to count. */
    nearSteps: 80,
    /** Above this share of the usable window, markers lose their excerpts too. */
    crowded: 0.7,
    /** The share of the whole window from which a request is taken not to fit, allowing for our error of estimate. */
    ceiling: 0.98,
    /** The share of the threshold that cuts which are brought back may fill. More would only force the next commit. */
    restoreRoom: 0.9,
    /** Shares of the usable window: the most that the turn kept by a compaction may fill, and what then stays of it. */
    checkpoint: { most: 0.45, kept: 0.15 },
    /**
     * The share of the usable window that a request for a summary may fill. The rest is for the host's instructions.
     */
    summaryRoom: 0.75,
  },

  /** The share of a provider's limit on images that a cut for it leaves, so that the next one is far off. */
  mediaTarget: 0.5,

  /** What stands in the place of cut calls. */
  digest: {
    /** Tokens of a marker with one line. A call that is no larger is cut only as part of a run. */
    markerTokens: 45,
    /** Tokens of one more line in a digest. */
    lineTokens: 25,
    /** Lines after which a new digest starts, so that none grows past what a host sends of one result. */
    mostLines: 40,
    /** The same in a request for a summary, where the host keeps only the start of each result. */
    mostLinesInSummary: 6,
    /**
     * Cut calls that keep a line of their own, the newest ones: so many at most, and one for so many tokens of
     * window.
     */
    listedCalls: { most: 200, windowTokensEach: 600 },
    /** Characters that a line keeps of a command, of an error, and of any other arguments. */
    commandChars: 300,
    errorChars: 300,
    subjectChars: 160,
    /** Characters past which a repeated error is replaced by a pointer to its first appearance. */
    sameErrorChars: 24,
    /** Tokens past which the model's text beside a call is a finding that stays, rather than a passing remark. */
    remarkTokens: 120,
    /** Tokens past which keeping a call only so that its result can hold a digest costs too much. */
    keptCallTokens: 120,
    /**
     * Characters past which an argument goes with a cut. A command or a path says what the call was, so it may be
     * longer.
     */
    largeArgumentChars: { subject: 600, other: 200 },
  },

  /** What a digest quotes of a cut text. */
  excerpts: {
    /** The share of what is cut that excerpts, remarks and notes may take together, and that a call's excerpts may. */
    share: 0.1,
    callShare: 0.09,
    /** The share that a call's excerpts do take on average, for estimating what a cut saves. */
    usualShare: 0.03,
    /** Tokens that one call's excerpts take at most. */
    mostTokens: 120,
    /** Characters past which a line is not quoted. */
    lineChars: 240,
    /** A result of up to so many lines and characters stays whole. */
    brief: { lines: 5, chars: 300 },
    /** Lines that say why a command failed, at most, and the tokens that they may take however small its output is. */
    failureLines: 5,
    failureTokens: 70,
    /** Characters past which the model's text or reasoning is no longer a short note. */
    remarkChars: 480,
  },

  /** Tidying a result before it is first sent. A change here alters the results that running sessions have sent. */
  tidy: {
    /** How far back a pointer may lead. A model finds text less surely the further back it lies. */
    reach: { calls: 100, tokens: 30_000 },
    /** Tokens that a pointer must stand for. A file is edited from, so it is broken up least readily. */
    leastTokens: { read: 450, output: 130, loop: 40 },
    /** Tokens that tidying must save for a result to be changed at all. */
    leastSaved: 8,
    /** Tokens from which a line is distinct enough to start or end a run. */
    distinctiveLineTokens: 5,
    /** Lines that one turn of a loop may have where it starts on a line that is not distinct. */
    loopLines: 40,
    /** Unchanged lines of a file that stay on each side of a change. */
    contextLines: 2,
    /** Characters that a pointer quotes of its first and last lines, and of the call that it leads to. */
    quotedChars: 40,
    subjectChars: 60,
    /** A read of at least `leastSparseLines` lines keeps the number of every `numberEvery`th one. */
    numberEvery: 10,
    leastSparseLines: 20,
  },

  /** The model's `compress` tool, and the reminder to use it. */
  compress: {
    /** Tokens that a call must save to be worth its step and the rewrite. */
    leastSaving: 300,
    /** The largest share of what it frees that a summary may take. */
    largestSummary: 0.5,
    /** Calls that a reminder lists. */
    listedCalls: 30,
    /** Reminders that may be ignored before they stop. */
    ignoredReminders: 3,
    /** The share of the limit that must be open to compression for a reminder to be worth a step. */
    leastPrunable: 0.1,
  },

  /** Learning from the usage that the provider reports. */
  learning: {
    /** Tokens' worth of trust in the first guess at how our estimate relates to the provider's count. */
    priorTokens: 300,
    /** The share of its weight that older evidence keeps at each request. */
    memory: 0.9,
    /** Requests that read nothing from the cache before a priced model is taken to have none. */
    missesForNoCache: 3,
    /** The share of a refused request that is taken to fit, where the provider names no limit. */
    shareOfRefused: 0.75,
    /**
     * The provider's tokens for each estimated one, outside of which a prompt's growth says nothing about our
     * estimate.
     */
    plausibleScale: { least: 0.4, most: 3 },
    /**
     * The share of a prompt above which a cache read covers the conversation, and not just a system prompt that
     * others share.
     */
    wholeReadShare: 0.9,
    /**
     * The prefix counts as unstable once `breaks` of the last `requests` have read less than `readShare` of the one
     * before.
     */
    unstablePrefix: { requests: 6, breaks: 3, readShare: 0.75 },
  },

  /** Estimating what a session would have cost with no plugin. The schedule may stake only what this says was saved. */
  baseline: {
    /** A compaction below this share of the usable window is taken to be one that the user asked for. */
    fullShare: 0.75,
    /** How many of the newest calls show how densely a session's results pack their tokens. */
    densityCalls: 16,
    /** Tokens that the model is taken to write in a step that only fetches something again. */
    refetchOutputTokens: 100,
  },

  /** Recognising another pruner by what it does to requests. */
  otherPruner: {
    /** Characters from which a result is watched, and the share of them below which it counts as replaced by a stub. */
    largeChars: 1000,
    stubShare: 0.25,
    /** Results that must be missing or stubs. One or two could be a plugin that updates a result of its own. */
    prunedResults: 3,
  },
} as const
