import type { ComponentChildren, VNode } from 'preact'
import { useContext, useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { nonce } from '../../../../contract/nonce.ts'
import { Changes } from '../changes.ts'
import { type Fields, useSubmit } from '../load.ts'
import { inPlainWords } from '../refusals.ts'
import { Failure } from './frame.tsx'

interface Props {
  title: string
  /** The label of the button that goes ahead. */
  verb: string
  danger?: boolean
  /** What to call the ids that a refusal may name. */
  names?: Readonly<Record<string, string>>
  /** Returns what to announce. `key` stays the same while the dialog is open, to make a create safe to repeat. */
  act(field: Fields, key: string): Promise<string>
  children?: ComponentChildren
}

/** A modal form. It stays open, with what was typed, if the action is refused, and cannot be left while that runs. */
function Dialog({ title, verb, danger, names = {}, act, onClose, children }: Props & { onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const heading = useId()
  const key = useMemo(nonce, [])
  const { announce } = useContext(Changes)
  const saving = useRef(false)
  async function save(field: Fields): Promise<void> {
    saving.current = true
    const outcome = await act(field, key).catch((error: Error) => error)
    saving.current = false
    // A refusal often means that what is shown is out of date.
    announce(typeof outcome === 'string' ? outcome : '')
    if (typeof outcome !== 'string') throw inPlainWords(outcome, names)
    dialog.current?.close()
  }
  const { busy, error, submit } = useSubmit(save)
  useLayoutEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog
      ref={dialog}
      onClose={() => (saving.current ? dialog.current?.showModal() : onClose())}
      aria-labelledby={heading}
    >
      <form onSubmit={submit}>
        <h2 id={heading}>{title}</h2>
        {children}
        {error && <Failure error={error} />}
        <div class="actions">
          <button type="button" aria-disabled={busy} onClick={() => busy || dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class={danger ? 'danger' : 'primary'} aria-disabled={busy}>
            {busy ? 'Saving…' : verb}
          </button>
        </div>
      </form>
    </dialog>
  )
}

interface ButtonProps extends Props {
  /** The verb, unless it is given. */
  label?: string
  /** Tells it from the same button in other rows. */
  of?: string
  look?: 'primary' | 'small'
}

/** A button that opens a dialog. */
export function Ask({ label, of, look, ...dialog }: ButtonProps): VNode {
  const [open, setOpen] = useState(false)
  const text = label ?? dialog.verb
  return (
    <>
      <button type="button" class={look} aria-label={of && `${text} ${of}`} onClick={() => setOpen(true)}>
        {text}
      </button>
      {open && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  )
}

interface FieldProps {
  label: string
  name: string
  value?: string | null
  hint?: string
  required?: boolean
  code?: boolean
}

/** What is typed stays, whatever is read meanwhile. */
export function Field({ label, name, value, hint, required, code }: FieldProps): VNode {
  const [first] = useState(value ?? '')
  return (
    <label>
      {label}
      <input
        name={name}
        class={code ? 'code' : undefined}
        defaultValue={first}
        placeholder={hint}
        required={required}
        autoComplete="off"
      />
    </label>
  )
}

export function Tick({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <label class="switch">
      <input type="checkbox" name={name} /> {children}
    </label>
  )
}

interface Labelled {
  readonly name: string | null
  readonly description: string | null
}

export function Rename({
  of,
  save,
}: {
  of: Labelled
  save(labels: Record<keyof Labelled, string>): Promise<unknown>
}): VNode {
  const act = (field: Fields): Promise<string> =>
    save({ name: field('name'), description: field('description') }).then(() => 'Saved.')
  return (
    <Ask label="Rename" title="Name and description" verb="Save" act={act}>
      <Field label="Name" name="name" value={of.name} />
      <Field label="Description" name="description" value={of.description} />
    </Ask>
  )
}
