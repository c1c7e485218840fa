// The kinds of value that a setting can have, each with an error message that says what is expected,
// and the functions that find a field in a schema by its key.

import { z } from "zod"

export const MAX_GLOB_CHARS = 500
export const MAX_PROSE_CHARS = 20_000

/** The settings that hold pruning back. One that cannot be understood stops new cuts, as it may have forbidden them. */
export const restraints = z.registry<{ lax: unknown }>()

/** Marks a setting as a restraint. `lax` is the value at which it holds nothing back, which is its default. */
export function restraint<T extends z.ZodType>(field: T, lax: unknown = field.parse(undefined)): T {
  restraints.add(field as z.ZodType, { lax })
  return field
}

export function flag(fallback: boolean, description: string): z.ZodDefault<z.ZodBoolean> {
  return z.boolean("true or false").default(fallback).describe(description)
}

export function whole(fallback: number, min: number, description: string, max?: number): z.ZodDefault<z.ZodInt> {
  const expected = max === undefined ? `a whole number, ${min} or more` : `a whole number from ${min} to ${max}`
  const field = z.int(expected).min(min)
  return (max === undefined ? field : field.max(max)).default(fallback).describe(description)
}

/** One of a few words. The first is the default. */
export function choice<const T extends string>(
  words: readonly [T, ...T[]],
  description: string,
): z.ZodDefault<z.ZodEnum<{ [K in T]: K }>> {
  const field = z.enum(words, `one of ${words.map((word) => `"${word}"`).join(", ")}`)
  return field.default(words[0] as never).describe(description) as never
}

export function globs(description: string): z.ZodDefault<z.ZodArray<z.ZodString>> {
  // Lists add up across files, so there is no order in which "!" could take something away.
  const expected = `a glob of 1 to ${MAX_GLOB_CHARS} characters that does not start with "!"`
  const glob = z.string(expected).trim().max(MAX_GLOB_CHARS).regex(/^[^!]/)
  return z.array(glob, 'a list of globs, such as ["name*"]').default([]).describe(description)
}

export function prose(description: string): z.ZodOptional<z.ZodString> {
  const field = z.string(`a text of 1 to ${MAX_PROSE_CHARS} characters`).trim().min(1).max(MAX_PROSE_CHARS)
  return field.optional().describe(description)
}

export const LIMIT = 'a count of tokens, or a share of the window such as "70%"'

export const limit = z.union([z.int(LIMIT).min(1), z.string(LIMIT).regex(/^(100(\.0+)?|[1-9]\d?(\.\d+)?) ?%$/)], LIMIT)

export function section<S extends z.ZodRawShape>(
  description: string,
  shape: S,
): z.ZodPrefault<z.ZodObject<S, z.core.$strict>> {
  return z
    .strictObject(shape)
    .prefault({} as never)
    .describe(description)
}

/** The field under its default or its being optional. */
export function bare(field: z.ZodType): z.ZodType {
  const wrapped = field instanceof z.ZodDefault || field instanceof z.ZodPrefault || field instanceof z.ZodOptional
  return wrapped ? bare(field.unwrap() as z.ZodType) : field
}

export type Overrides<T> = {
  [K in keyof T]?: T[K] extends unknown[] ? T[K] : T[K] extends object ? Overrides<T[K]> : T[K]
}

/** The same keys, each optional at any depth and without a default, so that only what was written overrides. */
export function withoutDefaults<T extends z.ZodObject>(object: T): z.ZodType<Overrides<z.output<T>>> {
  const entries = Object.entries<z.ZodType>(object.shape).map(([key, field]) => {
    const inner = bare(field)
    const optional = (inner instanceof z.ZodObject ? withoutDefaults(inner) : inner)
      .optional()
      .describe(field.description ?? "")
    const held = restraints.get(field)
    return [key, held ? restraint(optional, held.lax) : optional]
  })
  return z.strictObject(Object.fromEntries(entries)) as never
}

export type Path = readonly string[]

/** A section's fields by key. Any other field has none. */
export function shapeOf(field: z.ZodType): Record<string, z.ZodType> {
  const inner = bare(field)
  return inner instanceof z.ZodObject ? inner.shape : {}
}

export function fieldAt(root: z.ZodType, path: Path): z.ZodType {
  return path.reduce((field, key) => shapeOf(field)[key] as z.ZodType, root)
}

/** Every field below a section, sections included, each section before its fields. */
export function fieldsUnder(section: z.ZodType, prefix: Path = []): [Path, z.ZodType][] {
  return Object.entries(shapeOf(section)).flatMap(([key, field]): [Path, z.ZodType][] => [
    [[...prefix, key], field],
    ...fieldsUnder(field, [...prefix, key]),
  ])
}

/** Whether the field is a restraint, or has one inside. */
export function holdsRestraint(field: z.ZodType): boolean {
  const inner = bare(field)
  if (inner instanceof z.ZodRecord) return holdsRestraint(inner.valueType as z.ZodType)
  return restraints.has(field) || Object.values(shapeOf(field)).some(holdsRestraint)
}
