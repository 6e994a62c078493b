import { Equal, Ghost } from "lucide-preact";
import { useState } from "preact/hooks";
import { counted } from "../format";
import { Card, Empty, PAGE, Pager, Problem } from "../parts/basics";
import { Links } from "../parts/EntitySheet";
import { FramePicker, framePair, NoFrames } from "../parts/FramePair";
import { fieldLimit, Items } from "../parts/Items";
import { place, shift } from "../place";
import type { Handle } from "../protocol";
import { useAnswer } from "../session";

interface SideProps {
  end: "from" | "to";
  /** Undefined for the resources. */
  entity: Handle | undefined;
  frame: number;
  against: number;
}

function Side({ end, entity, frame, against }: SideProps) {
  const params = { frame, against, limit: fieldLimit.value };
  const { data: sheet, error } = useAnswer("sinew.entity", entity ? { ...params, entity } : null);
  const resources = useAnswer("sinew.resources", entity ? null : params).data;
  const context = { owner: entity, isEditable: false, isBesideOther: true };
  const title = end === "from" ? "Here" : "There";
  const aside = (
    <>
      <span class="faint mono">{entity ? `${sheet?.nickname ?? ""} ${entity}` : "resources"}</span>
      <FramePicker end={end} label={`${title}: frame`} />
    </>
  );
  return (
    <Card title={title} aside={aside}>
      {error ? (
        <Empty icon={Ghost} title={error.message} />
      ) : (
        <Items items={(sheet ?? resources)?.items ?? []} context={context} />
      )}
      {sheet && !error && (
        <div class="item">
          <Links sheet={sheet} context={context} />
        </div>
      )}
    </Card>
  );
}

function Comparison({ from, to }: { from: number; to: number }) {
  const [offset, setOffset] = useState(0);
  const [wantsResources, setWantsResources] = useState(false);
  const { data, error } = useAnswer("sinew.why_different", { from, to, offset, limit: PAGE });
  const entity = wantsResources
    ? undefined
    : (place.value.entity ?? data?.causes.find((cause) => cause.entity)?.entity ?? undefined);
  const choose = (chosen: Handle | null) => {
    setWantsResources(!chosen);
    if (chosen) shift({ entity: chosen });
  };
  return (
    <div class="panes">
      <div class="pane finder">
        <div class="strip tall">
          <h2>Why different</h2>
          {data && data.total <= PAGE && <span class="faint">{counted(data.total, "cause")}</span>}
          <Pager offset={offset} total={data?.total ?? 0} onMove={setOffset} />
        </div>
        <Problem error={error} />
        {data?.total === 0 && <Empty icon={Equal} title="They are the same" />}
        <div class="causes">
          {data?.causes.map((cause) => (
            <button
              key={cause.text}
              type="button"
              aria-pressed={(cause.entity ?? undefined) === entity}
              onClick={() => choose(cause.entity)}
            >
              {cause.text}
            </button>
          ))}
        </div>
      </div>
      <div class="pane middle">
        <div class="stack wide">
          <div class="halves">
            <Side end="from" entity={entity} frame={from} against={to} />
            <Side end="to" entity={entity} frame={to} against={from} />
          </div>
        </div>
      </div>
    </div>
  );
}

export function Compare() {
  const pair = framePair();
  return pair ? <Comparison {...pair} /> : <NoFrames />;
}
