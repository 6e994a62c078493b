import { History } from "lucide-preact";
import { place, shift } from "../place";
import { act, frameNumber, held, status } from "../session";
import { Button, Empty } from "./basics";
import { TextBox } from "./controls";

/** The two frames to compare: those chosen, or else the one shown and the one before it. */
export function framePair(): { from: number; to: number } | undefined {
  const to = held(place.value.to) ?? held(frameNumber.value);
  if (to === undefined) return undefined;
  return { from: held(place.value.from) ?? held(to - 1) ?? to, to };
}

export function FramePicker({ end, label }: { end: "from" | "to"; label: string }) {
  const [labels, frame] = [status.value?.labels ?? [], framePair()?.[end] ?? 0];
  const set = async (text: string) => {
    shift({ [end]: text.trim() });
    return true;
  };
  const number = { kind: "number", is_whole: true, min: 0, max: null } as const;
  if (!labels.length)
    return <TextBox label={label} look="framed" value={String(frame)} number={number} set={set} />;
  return (
    <select aria-label={label} value={frame} onChange={(event) => set(event.currentTarget.value)}>
      {labels.map((name, at) => (
        <option key={name} value={at}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function NoFrames() {
  return (
    <Empty icon={History} title="Nothing is recorded">
      <p>Recording takes a snapshot after each frame, which costs what the frame changed.</p>
      <Button label="Start recording" look="primary" onClick={() => act("sinew.record", { on: true })} />
    </Empty>
  );
}
