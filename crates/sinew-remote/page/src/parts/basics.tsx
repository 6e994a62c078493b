// Small pieces that every view uses.
import { ChevronLeft, ChevronRight, type LucideIcon, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count, sentence } from "../format";
import { address, go, type Place } from "../place";

interface ButtonProps {
  label: string;
  icon?: LucideIcon;
  /** Whether the label is shown beside the icon. */
  isSpelled?: boolean;
  hotkey?: string;
  look?: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick: () => unknown;
}

export function Button({
  label,
  icon: Icon,
  isSpelled,
  hotkey,
  look,
  pressed,
  disabled,
  onClick,
}: ButtonProps) {
  return (
    <button
      type="button"
      class={look}
      title={hotkey ? `${label} (${hotkey})` : label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={() => onClick()}
    >
      {Icon && <Icon size={14} />}
      {(isSpelled || !Icon) && <span>{label}</span>}
    </button>
  );
}

interface LinkProps {
  to: Place;
  title?: string;
  look?: string;
  isCurrent?: boolean;
  children: ComponentChildren;
}

export function Link({ to, title, look, isCurrent, children }: LinkProps) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a href={address(to)} class={look} title={title} aria-current={isCurrent || undefined} onClick={follow}>
      {children}
    </a>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon size={26} strokeWidth={1.5} />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Problem({ error }: { error: Error | undefined }) {
  return error ? (
    <p class="problem" role="alert">
      {sentence(error.message)}
    </p>
  ) : null;
}

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Bar({ share }: { share: number }) {
  return (
    <span class="bar">
      <span style={{ width: `${100 * (share || 0)}%` }} />
    </span>
  );
}

export const PAGE = 100;

export function Pager({
  offset,
  total,
  onMove,
}: {
  offset: number;
  total: number;
  onMove: (offset: number) => void;
}) {
  if (total <= PAGE && offset === 0) return null;
  return (
    <div class="pager">
      <span class="faint">
        {count(Math.min(offset + 1, total))}–{count(Math.min(offset + PAGE, total))} of {count(total)}
      </span>
      <Button
        icon={ChevronLeft}
        label="Previous page"
        disabled={offset === 0}
        onClick={() => onMove(offset - PAGE)}
      />
      <Button
        icon={ChevronRight}
        label="Next page"
        disabled={offset + PAGE >= total}
        onClick={() => onMove(offset + PAGE)}
      />
    </div>
  );
}

interface DialogProps {
  title: string;
  /** The word on the button, and what it does. If that fails, the dialog stays and shows why. */
  action?: [string, () => Promise<unknown>];
  onClose: () => unknown;
  children: ComponentChildren;
}

export function Dialog({ title, action, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [error, setError] = useState<Error>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = async (event: Event) => {
    event.preventDefault();
    try {
      await action?.[1]();
      dialog.current?.close();
    } catch (error) {
      setError(error as Error);
    }
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={() => onClose()}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        <Problem error={error} />
        {action && (
          <button type="submit" class="primary">
            {action[0]}
          </button>
        )}
        <Button icon={X} label="Close" look="quiet close" onClick={() => dialog.current?.close()} />
      </form>
    </dialog>
  );
}
