import { Equal } from "lucide-preact";
import { useState } from "preact/hooks";
import { count, counted, fieldName } from "../format";
import { Button, Card, Empty, Link, PAGE, Pager, Problem } from "../parts/basics";
import { Plot, type Subject, Values } from "../parts/FieldHistory";
import { FramePicker, framePair, NoFrames } from "../parts/FramePair";
import { place, shift, toEntity } from "../place";
import type { Field, Handle, Item, Line } from "../protocol";
import { frame, useAnswer } from "../session";

const SIGNS = { "+": "added", "-": "removed", "~": "changed" };

function numbersIn(items: Item[] | undefined, entity: Handle | undefined): Subject[] {
  const paths = (field: Field): string[] =>
    ["number", "flag"].includes(field.control.kind) ? [field.path] : field.fields.flatMap(paths);
  return (items ?? []).flatMap((item) =>
    paths(item.field).map((path) => ({ entity, type: item.name, path })),
  );
}

const nameOf = ({ entity, type, path }: Subject) =>
  type ? `${entity ?? "resource"} ${fieldName(type, path)}` : "Number of entities";

function Plotter() {
  const { entity, owner, type, path } = place.value;
  const sheet = useAnswer("sinew.entity", entity ? { entity, frame: frame.value } : null).data;
  const resources = useAnswer("sinew.resources", { frame: frame.value }).data;
  const subject = { entity: owner, type, path };
  const offered = [
    {},
    ...numbersIn(sheet?.items, entity),
    ...numbersIn(resources?.items, undefined),
    subject,
  ];
  const subjects = new Map(offered.map((each: Subject) => [nameOf(each), each]));
  const pick = (name: string) => {
    const { entity, type, path } = subjects.get(name) ?? {};
    shift({ owner: entity, type, path });
  };
  const picker = (
    <select
      aria-label="Number to plot"
      value={nameOf(subject)}
      onChange={(event) => pick(event.currentTarget.value)}
    >
      {[...subjects.keys()].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  return (
    <Card title="Over time" aside={picker}>
      <Plot subject={subject} height={200} />
    </Card>
  );
}

function DiffLine({ line }: { line: Line }) {
  return (
    <p class={`line ${SIGNS[line.sign]}${line.is_detail ? " detail" : ""}`}>
      <span class="sign">{line.sign}</span>
      {line.entity && !line.is_detail ? (
        <Link to={toEntity(line.entity)} look="mono">
          {line.what}
        </Link>
      ) : (
        <span class="mono">{line.what}</span>
      )}
      <Values line={line} />
    </p>
  );
}

function Difference({ from, to }: { from: number; to: number }) {
  const [offset, setOffset] = useState(0);
  const { data, error } = useAnswer("sinew.diff", { from, to, offset, limit: PAGE });
  const isPinned = place.value.from ?? place.value.to;
  const aside = (
    <>
      {data && (
        <span class="faint">
          {count(data.spawned)} spawned · {count(data.despawned)} despawned · {count(data.changed)} changed ·{" "}
          {counted(data.resources, "resource")}
        </span>
      )}
      <Pager offset={offset} total={data?.total ?? 0} onMove={setOffset} />
      from <FramePicker end="from" label="From frame" /> to <FramePicker end="to" label="To frame" />
      <Button
        label="Follow the slider"
        disabled={!isPinned}
        onClick={() => shift({ from: undefined, to: undefined })}
      />
    </>
  );
  return (
    <Card title="What changed" aside={aside}>
      <Problem error={error} />
      {data?.total === 0 && <Empty icon={Equal} title="Nothing differs" />}
      {data?.entries.map(({ lines, more }) => (
        <div key={lines[0]?.what} class="item entry">
          {lines.map((line) => (
            <DiffLine key={line.what} line={line} />
          ))}
          {more > 0 && <p class="more">{count(more)} more</p>}
        </div>
      ))}
    </Card>
  );
}

export function Timeline() {
  const pair = framePair();
  if (!pair) return <NoFrames />;
  return (
    <div class="pane middle">
      <div class="stack wide">
        <Plotter />
        <Difference {...pair} />
      </div>
    </div>
  );
}
