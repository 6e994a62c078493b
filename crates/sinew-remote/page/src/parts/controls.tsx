// The control that edits one field.
import { ArrowUpRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { toEntity } from "../place";
import type { Control, Field } from "../protocol";
import { Link } from "./basics";
import { type Setter, useEdit } from "./useEdit";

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
  const [shown, send] = useEdit(value, set);
  const commit = async (text: string) => {
    const sent = { text, isTyped: false };
    setDraft(sent);
    if (await send(text)) setDraft((now) => (now === sent ? undefined : now));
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
      value={draft?.text ?? shown}
      onFocus={() => setDraft({ text: shown, isTyped: false })}
      onInput={(event) => setDraft({ text: event.currentTarget.value, isTyped: true })}
      onKeyDown={onKeyDown}
      onBlur={onBlur}
    />
  );
}

interface SwitchProps {
  label: string;
  isOn: boolean;
  /** Undefined if it can only be read. */
  set: Setter<boolean> | undefined;
}

export function Switch({ label, isOn, set }: SwitchProps) {
  const [shown, send] = useEdit(isOn, set ?? (async () => false));
  return (
    <input
      type="checkbox"
      class="switch"
      aria-label={label}
      checked={shown}
      disabled={!set}
      onChange={(event) => send(event.currentTarget.checked)}
    />
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  variants: Extract<Control, { kind: "choice" }>["variants"];
  set: Setter;
}

function Choice({ label, value, variants, set }: ChoiceProps) {
  const [shown, send] = useEdit(value, (picked) =>
    set(variants.find(([name]) => name === picked)?.[1] ?? ""),
  );
  return (
    <select
      class="value"
      aria-label={label}
      value={shown}
      onChange={(event) => send(event.currentTarget.value)}
    >
      {variants.map(([name]) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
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
      return <Switch label={label} isOn={text === "true"} set={set && ((isOn) => set(String(isOn)))} />;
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
      return <Choice label={label} value={text} variants={control.variants} set={set} />;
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
