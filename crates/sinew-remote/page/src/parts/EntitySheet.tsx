import { ArrowLeft, ArrowRight, CircleCheck, CircleX, Ghost, Trash2, Unlink } from "lucide-preact";
import { count, counted } from "../format";
import { place, toEntity, toQuery } from "../place";
import type { Handle, Sheet } from "../protocol";
import { ENTITY_NOT_FOUND } from "../rpc";
import { act, canEdit, frame, previous, tell, useAnswer } from "../session";
import { AddButton } from "./AddDialog";
import { Button, Card, Empty, Link, Problem } from "./basics";
import { TextBox } from "./controls";
import { Blamed, type Context, fieldLimit, Items, useWrites } from "./Items";

export function Links({ sheet, context }: { sheet: Sheet; context: Context }) {
  return (
    <>
      {sheet.links.map(({ relation, label, target, value, place }) => (
        <div key={place} class="field">
          <span class="label">
            <ArrowRight size={13} class="fold" />
            {label}
          </span>
          <span class="control">
            <Link to={toEntity(target.entity)} look="mention">
              {target.title}
            </Link>
            <span class="value faint">{value}</span>
          </span>
          <Blamed writes={context.writes} name={place} path="" />
          {context.isEditable && (
            <span class="actions">
              <Button
                icon={Unlink}
                label={`Unlink ${label} ${target.entity}`}
                look="quiet danger"
                onClick={() => act("sinew.unlink", { source: sheet.entity, relation, target: target.entity })}
              />
            </span>
          )}
        </div>
      ))}
      {sheet.more_links > 0 && <p class="more">{count(sheet.more_links)} more</p>}
      {sheet.linked_from.map(({ label, total, sources, query }) => (
        <div key={label} class="field">
          <span class="label">
            <ArrowLeft size={13} class="fold" />
            {label}
          </span>
          <span class="control wraps">
            {sources.map(({ entity, title }) => (
              <Link key={entity} to={toEntity(entity)} look="mention">
                {title}
              </Link>
            ))}
            {total > sources.length && <Link to={toQuery(query)}>all {count(total)}</Link>}
          </span>
        </div>
      ))}
    </>
  );
}

function WhyNot({ entity }: { entity: Handle }) {
  const text = place.value.query?.trim();
  const { data, error } = useAnswer("sinew.why_not", text ? { entity, text, frame: frame.value } : null);
  if (!data || error) return null;
  if (!data.length)
    return (
      <p class="verdict good">
        <CircleCheck size={14} />
        Matches the query
      </p>
    );
  return (
    <div class="verdict">
      <CircleX size={14} />
      <div>
        <strong>Why this does not match</strong>
        {data.map(({ term, reason }) => (
          <p key={term}>
            <code>{term}</code> {reason}
          </p>
        ))}
      </div>
    </div>
  );
}

export function EntitySheet({ entity }: { entity: Handle }) {
  const params = { entity, frame: frame.value, against: previous.value, limit: fieldLimit.value };
  const { data: sheet, params: answered, error } = useAnswer("sinew.entity", params);
  const writes = useWrites(sheet && !error ? sheet.entity : entity);
  if (error?.code === ENTITY_NOT_FOUND) {
    const end = writes?.find((write) => write.change.what === "despawned");
    return (
      <Empty icon={Ghost} title={`${entity} is not alive in this frame`}>
        {end && (
          <p>
            It was despawned in frame {end.frame}, by <strong>{end.by.text}</strong>.
          </p>
        )}
      </Empty>
    );
  }
  // The last good sheet stays beside an error, unless it is another entity's.
  if (!sheet || (error && answered?.entity !== entity)) return <Problem error={error} />;
  const context = { owner: sheet.entity, isEditable: canEdit.value, writes };
  const rename = async (name: string) =>
    (await act("sinew.set_name", { entity: sheet.entity, name: name || undefined })) !== undefined;
  const despawn = async () => {
    if ((await act("world.despawn_entity", { entity: sheet.entity })) !== undefined)
      tell(`Despawned ${sheet.entity}. Press u to undo.`);
  };
  return (
    <div class="stack">
      <header class="title">
        <div>
          {context.isEditable ? (
            <TextBox
              key={sheet.entity}
              label="Name"
              look="heading"
              value={sheet.name ?? ""}
              placeholder={sheet.nickname ?? "Unnamed"}
              set={rename}
            />
          ) : (
            <h2 class="value heading">{sheet.nickname ?? "Unnamed"}</h2>
          )}
          <p class="faint">
            <span class="handle">{sheet.entity}</span> {sheet.name && `${sheet.path} · `}
            {counted(sheet.items.length, "component")} · table {sheet.table}, row {count(sheet.row)}
          </p>
        </div>
        {context.isEditable && (
          <Button icon={Trash2} label="Despawn" look="danger" isSpelled onClick={despawn} />
        )}
      </header>
      <Problem error={error} />
      <WhyNot entity={sheet.entity} />
      <Card
        title="Components"
        aside={
          <AddButton kind="component" entity={sheet.entity} held={sheet.items.map((item) => item.name)} />
        }
      >
        <Items items={sheet.items} context={context} />
      </Card>
      <Card title="Links" aside={<AddButton kind="relation" entity={sheet.entity} />}>
        <Links sheet={sheet} context={context} />
      </Card>
    </div>
  );
}
