// Components or resources, as rows that unfold into their fields.
import { signal } from "@preact/signals";
import { Braces, ChevronRight, CircleOff, CirclePlus, Minus, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { count, fieldName } from "../format";
import { place, shift } from "../place";
import type { Field, Handle, Item, Write } from "../protocol";
import { act, change, frame, status, useAnswer } from "../session";
import { Button, Dialog, Problem } from "./basics";
import { FieldControl } from "./controls";

/** A longer list starts folded. */
const MOST_UNFOLDED = 12;

/** By type and not by entity, so that the same fields stay open while walking a list of entities. */
const toggled = signal(new Set<string>());

/** How many fields of one value are asked for. */
export const fieldLimit = signal<number | undefined>(undefined);

export interface Context {
  /** Undefined for the resources. */
  owner: Handle | undefined;
  isEditable: boolean;
  /** The owner's, newest first. */
  writes?: Write[];
  /** Whether another frame's values are only marked, since they are shown beside these. */
  isBesideOther?: boolean;
}

export function isBlamed(owner: Handle | undefined): boolean {
  const blame = status.value?.blame;
  return !!blame && (!blame.only || blame.only.includes(owner ?? ""));
}

export function useWrites(owner: Handle | undefined): Write[] | undefined {
  const asked = useAnswer(
    "sinew.blame",
    isBlamed(owner) ? { entity: owner, limit: 2000, frame: frame.value } : null,
  );
  return asked.params?.entity === owner ? asked.data?.writes : undefined;
}

export function Blamed({ writes, name, path }: { writes: Write[] | undefined; name: string; path: string }) {
  const holds = (outer: string, inner: string) => `${inner}/`.startsWith(`${outer}/`);
  const write = writes?.find(
    (each) => each.name === name && (holds(each.path, path) || holds(path, each.path)),
  );
  if (!write) return null;
  return (
    <span
      class={`blamed ${write.by.role}`}
      title={`Last changed by ${write.by.text}, in frame ${write.frame}`}
    >
      <span>{write.by.text}</span>
      <b>{write.frame}</b>
    </span>
  );
}

function JsonEditor({
  item,
  owner,
  onClose,
}: {
  item: Item;
  owner: Handle | undefined;
  onClose: () => void;
}) {
  const [text, setText] = useState(item.json ?? "");
  const save = () => change("sinew.set_field", { entity: owner, type: item.name, path: "", text });
  return (
    <Dialog title={`Edit ${item.field.label}`} action={["Set", save]} onClose={onClose}>
      <textarea
        aria-label="Value as JSON"
        rows={8}
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </Dialog>
  );
}

function FieldRows({
  item,
  field,
  depth,
  context,
}: {
  item: Item;
  field: Field;
  depth: number;
  context: Context;
}) {
  const { owner, writes } = context;
  const { control, path } = field;
  const [error, setError] = useState<Error>();
  const [isEditingJson, setEditingJson] = useState(false);
  const name = fieldName(item.name, path);
  const isEditable = context.isEditable && item.is_editable;
  const hasParts = field.fields.length + field.more > 0;
  const isFolded = field.fields.length > MOST_UNFOLDED !== toggled.value.has(name);
  const isChosen =
    place.value.owner === owner && place.value.type === item.name && (place.value.path ?? "") === path;
  const isMarked = field.other !== null && (!hasParts || isFolded || control.kind === "choice");
  // A variant's data stands directly under the choice.
  const data = control.kind === "choice" ? field.fields[0] : undefined;
  const parts = data?.control.kind === "group" ? data.fields : field.fields;

  const send = async (text: string | undefined, at = path) => {
    const sent = change("sinew.set_field", { entity: owner, type: item.name, path: at, text });
    const failure = await sent.then(
      () => undefined,
      (error: Error) => error,
    );
    setError(failure);
    return !failure;
  };
  const fold = () => {
    const names = new Set(toggled.value);
    if (!names.delete(name)) names.add(name);
    toggled.value = names;
  };
  const remove = () =>
    owner
      ? act("world.remove_components", { entity: owner, components: [item.name] })
      : act("world.remove_resources", { resource: item.name });
  const choose = () => shift({ owner, type: item.name, path });

  return (
    <>
      <div
        class={`field${depth ? "" : " head"}${isChosen ? " chosen" : ""}${isMarked ? " marked" : ""}`}
        onFocusIn={choose}
        onFocusOut={() => setError(undefined)}
      >
        <span class="label" style={{ paddingLeft: `${14 * Math.min(depth, 8)}px` }}>
          {hasParts ? (
            <button
              type="button"
              class="quiet fold"
              aria-label={`Fields of ${name}`}
              aria-expanded={!isFolded}
              onClick={fold}
            >
              <ChevronRight size={13} />
            </button>
          ) : (
            <span class="fold" />
          )}
          <button type="button" class="bare" title={`The history of ${name}`} onClick={choose}>
            {field.label}
          </button>
        </span>
        <span class="control">
          <FieldControl label={name} field={field} set={isEditable ? send : undefined} isFolded={isFolded} />
          {isMarked && !context.isBesideOther && (
            <span class="was">{field.other ? `was ${field.other}` : "new"}</span>
          )}
        </span>
        {(!hasParts || isFolded || control.kind === "choice") && (
          <Blamed writes={writes} name={item.name} path={path} />
        )}
        {context.isEditable && (
          <span class="actions">
            {isEditable && control.kind === "list" && control.item !== null && (
              <Button
                icon={Plus}
                label={`Add to ${name}`}
                look="quiet"
                onClick={() => send(control.item ?? "", `${path}/-`)}
              />
            )}
            {isEditable && field.toggle !== null && (
              <Button
                icon={field.toggle === "null" ? CircleOff : CirclePlus}
                label={`${field.toggle === "null" ? "Clear" : "Fill"} ${name}`}
                look="quiet"
                onClick={() => send(field.toggle ?? "")}
              />
            )}
            {isEditable && field.is_removable && (
              <Button icon={Minus} label={`Take out ${name}`} look="quiet" onClick={() => send(undefined)} />
            )}
            {isEditable && depth === 0 && item.json && (
              <Button
                icon={Braces}
                label={`Edit ${name} as JSON`}
                look="quiet"
                onClick={() => setEditingJson(true)}
              />
            )}
            {depth === 0 && (
              <Button icon={Trash2} label={`Remove ${name}`} look="quiet danger" onClick={remove} />
            )}
          </span>
        )}
      </div>
      <Problem error={error} />
      {isEditingJson && <JsonEditor item={item} owner={owner} onClose={() => setEditingJson(false)} />}
      {!isFolded &&
        parts.map((part) => (
          <FieldRows key={part.path} item={item} field={part} depth={depth + 1} context={context} />
        ))}
      {!isFolded && field.more > 0 && (
        <p class="more">
          {count(field.more)} more{" "}
          {!fieldLimit.value && <Button label="Show more" onClick={() => (fieldLimit.value = 10_000)} />}
        </p>
      )}
    </>
  );
}

export function Items({ items, context }: { items: Item[]; context: Context }) {
  return items.map((item) => (
    <div key={`${context.owner} ${item.name}`} class="item">
      <FieldRows item={item} field={item.field} depth={0} context={context} />
    </div>
  ));
}
