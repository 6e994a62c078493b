// The control that edits one field.
import { ArrowUpRight } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { toEntity } from "../place";
import type { Control, Field } from "../protocol";
import { caughtUp } from "../session";
import { Link } from "./basics";

/** Sends typed text, and says whether it was taken. */
export type Setter = (text: string) => Promise<boolean>;

interface TextBoxProps {
  label: string;
  value: string;
  look?: string;
  placeholder?: string;
  number?: Extract<Control, { kind: "number" }>;
  set: Setter;
}

/** Adds in decimal, since as floats 1.1 − 1 is 0.10000000000000009. What is no number stays as it is. */
function decimalSum(text: string, by: number): string {
  const [, whole, fraction] = text.match(/^(-?\d+)\.(\d+)$/) ?? [];
  const sum = fraction
    ? Number(`${BigInt(whole + fraction) + BigInt(by) * 10n ** BigInt(fraction.length)}e-${fraction.length}`)
    : Number(text) + by;
  return Number.isFinite(sum) ? String(sum) : text;
}

function nudged(
  text: string,
  by: number,
  { is_whole, min, max }: NonNullable<TextBoxProps["number"]>,
): string {
  if (!is_whole) return decimalSum(text, by);
  if (!/^-?\d+$/.test(text)) return text;
  const sum = BigInt(text) + BigInt(by);
  return String(min !== null && sum < min ? min : max !== null && sum > max ? max : sum);
}

/** While it has the focus it keeps what it showed, since a running game would change the text under the caret. */
export function TextBox({ label, value, look, placeholder, number, set }: TextBoxProps) {
  const [draft, setDraft] = useState<{ text: string; isTyped: boolean }>();
  const lastSent = useRef(Promise.resolve(true));
  // One at a time, since requests that are under way together may arrive in any order.
  const send = (text: string): Promise<boolean> => {
    const next = () => set(text);
    lastSent.current = lastSent.current.then(next, next);
    return lastSent.current;
  };
  const commit = async (text: string) => {
    const sent = { text, isTyped: false };
    setDraft(sent);
    if (!(await send(text))) return;
    // Until then `value` is the old one, and an arrow key would count from that.
    await caughtUp();
    setDraft((now) => (now === sent ? undefined : now));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const text = (event.target as HTMLInputElement).value;
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (event.key === "Enter") commit(text);
    else if (event.key === "Escape") setDraft(undefined);
    else if (number && step) commit(nudged(text, step * (event.shiftKey ? 10 : 1), number));
    else return;
    event.preventDefault();
  };
  const onBlur = () => {
    if (draft?.isTyped) send(draft.text);
    setDraft(undefined);
  };
  return (
    <input
      class={`value ${look ?? ""}`}
      aria-label={label}
      title={number?.max ? `${number.min} to ${number.max}` : undefined}
      placeholder={placeholder}
      inputMode={number && "decimal"}
      autocomplete="off"
      spellcheck={false}
      value={draft?.text ?? value}
      onFocus={() => setDraft({ text: value, isTyped: false })}
      onInput={(event) => setDraft({ text: event.currentTarget.value, isTyped: true })}
      onKeyDown={onKeyDown}
      onBlur={onBlur}
    />
  );
}

interface Props {
  label: string;
  field: Field;
  /** Undefined if it can only be read. */
  set: Setter | undefined;
  isFolded: boolean;
}

export function FieldControl({ label, field: { control, text, fields }, set, isFolded }: Props) {
  switch (control.kind) {
    case "tag":
      return <span class="chip">tag</span>;
    case "group":
    case "list":
      return isFolded || !fields.length ? <span class="value faint">{text}</span> : null;
    case "flag":
      return (
        <input
          type="checkbox"
          class="switch"
          aria-label={label}
          checked={text === "true"}
          disabled={!set}
          onChange={(event) => set?.(String(event.currentTarget.checked))}
        />
      );
    case "entity":
      return (
        <>
          {set && <TextBox label={label} look="entity" value={text} set={set} />}
          <Link to={toEntity(text)} look={control.is_alive ? "mention" : "mention dead"}>
            {(set && control.title.replace(text, "").trim()) || control.title}
            <ArrowUpRight size={12} />
          </Link>
        </>
      );
    case "choice":
      if (!set) break;
      return (
        <select
          class="value"
          aria-label={label}
          value={text}
          onChange={(event) => set(control.variants[event.currentTarget.selectedIndex]?.[1] ?? "")}
        >
          {control.variants.map(([name]) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      );
    case "number":
      if (!set) break;
      return <TextBox label={label} look="number" value={text} number={control} set={set} />;
    case "text":
      if (!set) break;
      // The marked spelling keeps a text such as `3v1` from being read as a handle.
      return (
        <TextBox
          label={label}
          look="text"
          value={text}
          set={(typed) => set(JSON.stringify({ $text: typed }))}
        />
      );
    case "json":
      if (!set) break;
      return <TextBox label={label} value={text} set={set} />;
  }
  return (
    <span class={`value ${control.kind}`} title={text}>
      {text}
    </span>
  );
}
