// Every tuned number that decides what is cut, when, and what stands in its place.
// These are choices. Facts about providers are in providers/, and facts about OpenCode in host/traits.ts.
// A step is one reply of the model. Tokens are estimates, and a share is a number from 0 to 1.

export const POLICY = {
  /** Nothing in this many newest steps is stale. */
  freshSteps: 6,

  /** When a file stops counting as in use. */
  stale: {
    /** Steps for which a file of 1,000 tokens stays after its last use. A changed one is more often needed again. */
    fileSteps: { changed: 34, read: 16 },
    /** Steps after which even the smallest file goes. */
    mostFileSteps: 28,
    /** The share of those steps that is left once the user has written again, which often turns the work elsewhere. */
    afterUserMessage: 0.5,
    /** Factors on those steps by the kind of cache. Where commits are cheap they follow a proposal sooner. */
    patience: { breakpoints: 1, prefix: 1.15, none: 1.7 },
  },

  /** When waiting cuts are worth a rewrite of the cache. */
  schedule: {
    /** A cut is expected to save for this many requests, plus `shareOfWait` of those for which it has waited. */
    requestsAhead: 5,
    shareOfWait: 0.25,
    /** A commit changes what the model sees, so it is charged this share of a request even where it is free. */
    friction: { cached: 0.15, uncached: 0.8 },
    /** Should the session end right after a commit, it may have cost this share more than with no plugin. */
    risk: 0.047,
    /** Tokens below which a batch is not worth changing the request for. */
    smallestBatch: 500,
    /** The share of `compress.maxContextLimit` that a commit for that limit must free, or the next is soon due. */
    leastFreedOfLimit: 0.25,
  },

  /** Keeping clear of the size at which the host compacts. All are shares of that size. */
  window: {
    /** The room left for the next step is the size of the largest recent one, held between these. */
    margin: { least: 0.1, most: 0.3 },
    /** A forced commit rewrites what is left, so it leaves about as little as a compaction would. */
    target: 0.3,
    /** Above this, markers lose their excerpts too. */
    crowded: 0.7,
    /** A commit that frees less would be repeated at every step. */
    leastFreed: 0.1,
    /** What cuts that are brought back may fill of the threshold. More would only force the next commit. */
    restoreRoom: 0.9,
    /** What a request for a summary may fill. The rest is for the host's instructions and our error of estimate. */
    summaryRoom: 0.75,
  },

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
    /** Characters that a line keeps of a command, of an error, and of any other arguments. */
    commandChars: 300,
    errorChars: 300,
    subjectChars: 100,
    /** Tokens past which the model's text beside a call is a finding that stays, rather than a passing remark. */
    remarkTokens: 120,
    /** Tokens past which keeping a call only so that its result can hold a digest costs too much. */
    keptCallTokens: 120,
    /** Characters past which an argument goes with a cut. A command or a path says what the call was, so it may be longer. */
    largeArgumentChars: { subject: 600, other: 200 },
  },

  /** What a digest quotes of a cut text. */
  excerpts: {
    /** Shares of what is cut that a call's excerpts and its step's remark may take: a tenth together. */
    callShare: 0.06,
    remarkShare: 0.04,
    /** Tokens that one call's excerpts take at most. */
    mostTokens: 200,
    /** Characters of a remark: less says nothing, and more is no longer a reminder of it. */
    remarkChars: { least: 60, most: 240 },
    /** Characters up to which an answer is quoted whole. */
    briefChars: 30,
    /** Characters of a name that is worth listing. */
    nameChars: { least: 6, most: 60 },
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
  },
} as const
