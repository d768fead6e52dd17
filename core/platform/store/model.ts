import * as v from 'valibot'

const text = (longest: number): v.GenericSchema<string> => v.pipe(v.string(), v.minLength(1), v.maxLength(longest))

export const KeySchema = v.strictObject({ pk: text(512), sk: text(512) })
export const CountsSchema = v.record(v.pipe(v.string(), v.regex(/^\w{1,64}$/)), v.pipe(v.number(), v.safeInteger()))

/** An item as it travels, and as a backup file holds it. Its data stays JSON text, exactly as it is stored. */
export const DumpedSchema = v.strictObject({
  ...KeySchema.entries,
  stamp: v.optional(v.string()),
  data: v.optional(text(400_000)),
  counts: v.optional(CountsSchema),
  kind: v.optional(text(128)),
  /** User, project and request. */
  by: v.optional(v.tuple([v.string(), v.string(), v.string()])),
  bulk: v.optional(text(128)),
  /** In milliseconds. */
  expires: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0))),
})

export type Dumped = v.InferOutput<typeof DumpedSchema>
