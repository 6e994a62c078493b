import { ChevronLeft, ChevronRight, Circle, Rewind } from "lucide-preact";
import { useState } from "preact/hooks";
import { goLive, scrub } from "../commands";
import { shift } from "../place";
import { act, canControl, change, frame, frameNumber, status } from "../session";
import { Button, Dialog } from "./basics";

export function frameName(number: number): string {
  return status.value?.labels[number] ?? `frame ${number}`;
}

export function Scrubber() {
  const [rewindTo, setRewindTo] = useState<number>();
  const now = status.value;
  if (!now) return <footer class="scrubber" />;
  const [first, last] = now.frames ?? [now.frame, now.frame];
  const isPast = now.is_program && frame.value !== undefined;
  const shown = frameNumber.value;
  const rewind = () => change("sinew.rewind", { frame: rewindTo }).then(goLive);
  return (
    <footer class={isPast ? "scrubber past" : "scrubber"}>
      {now.is_program && (
        <Button
          icon={Circle}
          label="Record"
          look="record"
          isSpelled
          pressed={now.is_recording}
          onClick={() => act("sinew.record", { on: !now.is_recording })}
        />
      )}
      <div class="group">
        <Button
          icon={ChevronLeft}
          hotkey=","
          label="A frame back"
          disabled={shown <= first}
          onClick={() => scrub(-1)}
        />
        <Button
          icon={ChevronRight}
          hotkey="."
          label="A frame on"
          disabled={shown >= last}
          onClick={() => scrub(1)}
        />
      </div>
      <span class="faint mono">{first}</span>
      <input
        type="range"
        aria-label="Frame"
        aria-valuetext={frameName(shown)}
        min={first}
        max={last}
        value={shown}
        disabled={first === last}
        onInput={(event) => shift({ frame: event.currentTarget.value })}
      />
      <span class="faint mono">{last}</span>
      <strong class="now">
        {frame.value === "break" ? "at the breakpoint" : frameName(shown)}
        {!isPast && now.next_system && `, before ${now.next_system}`}
      </strong>
      {now.is_program && !now.is_read_only && (
        <Button
          icon={Rewind}
          label="Rewind to here"
          isSpelled
          disabled={!canControl.value || typeof frame.value !== "number"}
          onClick={() => setRewindTo(shown)}
        />
      )}
      {now.is_program && (
        <Button
          label="Live"
          hotkey="l"
          look={isPast ? "primary" : undefined}
          disabled={!isPast}
          onClick={goLive}
        />
      )}
      {rewindTo !== undefined && (
        <Dialog
          title={`Rewind to frame ${rewindTo}?`}
          action={["Rewind", rewind]}
          onClose={() => setRewindTo(undefined)}
        >
          <p>The program goes back to that frame, and pauses. The frames after it are dropped.</p>
        </Dialog>
      )}
    </footer>
  );
}
