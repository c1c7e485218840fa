// Facts about providers' prompt caches, as their documentation gives them.

export const MINUTE = 60_000

/** Milliseconds for which a cache is presumed to last, until reported usage shows otherwise. */
export const CACHE_LIFETIME = { breakpoints: 5 * MINUTE, prefix: 60 * MINUTE }

/** DeepSeek keeps a prefix for hours to days. */
export const DEEPSEEK_CACHE_LIFETIME = 6 * 60 * MINUTE

/** OpenAI promises this much from GPT-5.6 on. */
export const GPT_CACHE_GUARANTEE = 30 * MINUTE

/** A local server keeps a prefix until another takes its place. This stands for never, which JSON cannot hold. */
export const LOCAL_CACHE_LIFETIME = Number.MAX_SAFE_INTEGER

/** The price of a write to Claude's cache against plain input. */
export const CLAUDE_WRITE_SHARE = 1.25

/** Providers cache no prompt of fewer tokens than this. */
export const SMALLEST_CACHED_PROMPT = 4096

/** A breakpoint cache is searched for an older entry this many blocks back from the newest step. */
export const LOOKBACK_BLOCKS = 20

/** The price of a cache read against plain input, where a model lists none. */
export const USUAL_READ_SHARE = 0.1
