import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Handle, StoredType } from "../protocol";
import { Raw, rpc } from "../rpc";
import { canEdit, change, tell } from "../session";
import { Button, Dialog } from "./basics";

interface Props {
  kind: StoredType["kind"];
  entity?: Handle;
  /** The types not to offer. */
  held?: string[];
}

const NOUNS = { component: "component", relation: "link", resource: "resource" };

function AddDialog({ kind, entity, types, onClose }: Props & { types: StoredType[]; onClose: () => void }) {
  const [type, setType] = useState(types[0]);
  const [text, setText] = useState(type?.sample ?? "");
  const [target, setTarget] = useState("");
  const add = async () => {
    const [name, value] = [type?.name ?? "", new Raw(text)];
    if (kind === "component")
      return change("world.insert_components", { entity, components: { [name]: value } });
    if (kind === "resource") return change("world.insert_resources", { resource: name, value });
    return change("sinew.link", { source: entity, relation: name, target, value });
  };
  const pick = (picked: StoredType | undefined) => {
    setType(picked);
    setText(picked?.sample ?? "");
  };
  return (
    <Dialog title={`Add a ${NOUNS[kind]}`} action={["Add", add]} onClose={onClose}>
      <label>
        Type
        <select onChange={(event) => pick(types[event.currentTarget.selectedIndex])}>
          {types.map(({ name, label }) => (
            <option key={name}>{label}</option>
          ))}
        </select>
      </label>
      {kind === "relation" && (
        <label>
          Target
          <input
            class="mono"
            required
            placeholder="3v1, or a path"
            value={target}
            onInput={(event) => setTarget(event.currentTarget.value)}
          />
        </label>
      )}
      {type?.sample !== "null" && (
        <label>
          Value
          <textarea
            rows={8}
            spellcheck={false}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </label>
      )}
    </Dialog>
  );
}

export function AddButton(props: Props) {
  const [types, setTypes] = useState<StoredType[]>();
  const open = async () => {
    const all = await rpc("sinew.types");
    const offered = all.filter(({ kind, name }) => kind === props.kind && !props.held?.includes(name));
    // A program's own types are the likelier choice.
    offered.sort(
      (left, right) => Number(left.name.startsWith("sinew.")) - Number(right.name.startsWith("sinew.")),
    );
    if (offered.length) setTypes(offered);
    else tell("There is no other such type with Deserialize that the world has stored or registered.", true);
  };
  if (!canEdit.value) return null;
  return (
    <>
      <Button
        icon={Plus}
        label={`Add ${NOUNS[props.kind]}`}
        look="quiet"
        isSpelled
        onClick={() => open().catch((error) => tell(error.message, true))}
      />
      {types && <AddDialog {...props} types={types} onClose={() => setTypes(undefined)} />}
    </>
  );
}
