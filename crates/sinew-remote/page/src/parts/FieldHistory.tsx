// The pane beside a sheet: the chosen field over time, and who wrote it.
import { ScanSearch, X } from "lucide-preact";
import { armBlame, MOST_TO_BLAME_WHOLE } from "../commands";
import { fieldName } from "../format";
import { place, shift } from "../place";
import type { Answer, Handle, Line, Write } from "../protocol";
import { frame, frameNumber, held, status, useAnswer } from "../session";
import { Button, Card, Empty, Link } from "./basics";
import { Chart } from "./Chart";
import { isBlamed } from "./Items";

export interface Subject {
  entity?: Handle;
  type?: string;
  path?: string;
}

export function Values({ line }: { line: Line }) {
  return (
    <span class="values mono">
      {line.before && <del>{line.before}</del>}
      {line.before && line.after && <span class="faint">→</span>}
      {line.after && <ins>{line.after}</ins>}
    </span>
  );
}

/** The server thins a plot that takes long, and fills it in as it is asked again. Another tab's plot can undo that. */
function isFillingIn(plot: Answer<"sinew.plot">, last: Answer<"sinew.plot"> | undefined) {
  return !plot.is_whole && plot.frames.length > (last?.frames.length ?? 0);
}

/** Nothing if the field is never a number. */
export function Plot({ subject, height }: { subject: Subject; height: number }) {
  const { data } = useAnswer("sinew.plot", { ...subject }, isFillingIn);
  if (!data || data.frames.length < 2 || data.values.every((value) => value === null)) return null;
  const label = subject.type ? fieldName(subject.type, subject.path) : "entities";
  return (
    <Chart
      label={`${label} over time`}
      frames={data.frames}
      series={[{ label, colour: "--accent", values: data.values }]}
      height={height}
      mark={frame.value === undefined ? undefined : frameNumber.value}
      onPick={(picked) => shift({ frame: String(picked) })}
    />
  );
}

function WriteRow({ write: { frame, is_after_frame, by, change } }: { write: Write }) {
  const when = `${is_after_frame ? "after" : "frame"} ${frame}`;
  return (
    <li class={by.role}>
      <p>
        <strong>{by.text}</strong>
        {held(frame) === frame ? (
          <Link to={{ frame: String(frame) }}>{when}</Link>
        ) : (
          <span class="faint">{when}</span>
        )}
      </p>
      <p>
        <span class="mono">
          {change.sign === "~" ? "" : change.sign}
          {change.what}
        </span>
        <Values line={change} />
      </p>
      {by.source && <p class="faint mono">{by.source}</p>}
      {by.within.length > 0 && <p class="faint">set off by {by.within.join(", by ")}</p>}
    </li>
  );
}

function Writes({ subject }: { subject: Subject }) {
  const isArmed = isBlamed(subject.entity);
  const { data } = useAnswer("sinew.blame", isArmed ? { ...subject, limit: 30, frame: frame.value } : null);
  if (!isArmed && !subject.entity && (status.value?.entities ?? 0) > MOST_TO_BLAME_WHOLE) {
    return <p class="more">In a world this large, blame follows only chosen entities.</p>;
  }
  if (!isArmed) {
    return (
      <Empty icon={ScanSearch} title="Who wrote this?">
        <p>
          Blame notes the system, command or observer behind each change, from the moment that it is armed.
        </p>
        <Button label="Arm blame" look="primary" onClick={armBlame} />
      </Empty>
    );
  }
  if (data?.is_blind) {
    return (
      <p class="more">
        Blame cannot see this type: it is local or transient, or has neither Serialize nor Debug.
      </p>
    );
  }
  if (data?.writes.length === 0)
    return <p class="more">Unchanged since frame {data.since}, as far back as blame knows.</p>;
  return (
    <ol class="writes" aria-label="Writes">
      {data?.writes.map((write, at) => (
        <WriteRow key={`${write.frame} ${at}`} write={write} />
      ))}
    </ol>
  );
}

export function FieldHistory({ owner }: { owner: Handle | undefined }) {
  const { type, path } = place.value;
  // A field stays chosen from one entity to the next, but not from an entity to the resources.
  const isChosen = type !== undefined && (place.value.owner === undefined) === (owner === undefined);
  const subject = isChosen ? { entity: owner, type, path } : { entity: owner };
  const clear = (
    <Button
      icon={X}
      label="Show every field"
      look="quiet"
      onClick={() => shift({ type: undefined, path: undefined, owner: undefined })}
    />
  );
  return (
    <aside class="pane side">
      <Card title={isChosen ? fieldName(type, path) : "History"} aside={isChosen && clear}>
        {isChosen ? (
          <Plot subject={subject} height={160} />
        ) : (
          <p class="more">Choose a field to plot it over time.</p>
        )}
        {status.value?.is_program && <Writes subject={subject} />}
      </Card>
    </aside>
  );
}
