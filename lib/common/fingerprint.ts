// Turns text into a number, so that equal texts can be recognised later without keeping them.

import { hash } from "node:crypto"

/** 48 bits of the text's hash. */
export const fingerprint = (text: string): number => Number.parseInt(hash("sha1", text).slice(0, 12), 16)
