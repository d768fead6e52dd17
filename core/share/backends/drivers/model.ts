// What a hosted driver asks of its host's agent, and what the agent answers. They travel in a task as they are.

/** Work on one share's data. Each can be repeated. */
export type StorageOperation = { readonly share_id: string } & (
  | {
      readonly action: 'create'
      readonly size_gb: number
      readonly source?: { readonly share_id: string; readonly snapshot_id: string }
    }
  | { readonly action: 'extend' | 'shrink' | 'convert'; readonly size_gb: number }
  | { readonly action: 'snapshot' | 'delete_snapshot' | 'revert'; readonly snapshot_id: string }
)

/** An agent of release 0.1.0 knows no operation, and completes its tasks without a result. */
export interface StorageResult {
  /** Why the operation was not done. The share is as it was. */
  readonly refusal: string | null
}
