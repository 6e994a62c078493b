import { Boxes } from "lucide-preact";
import { AddButton } from "../parts/AddDialog";
import { Card, Empty, Problem } from "../parts/basics";
import { FieldHistory } from "../parts/FieldHistory";
import { fieldLimit, Items, useWrites } from "../parts/Items";
import { canEdit, frame, previous, useAnswer } from "../session";

export function Resources() {
  const { data, error } = useAnswer("sinew.resources", {
    frame: frame.value,
    against: previous.value,
    limit: fieldLimit.value,
  });
  const context = { owner: undefined, isEditable: canEdit.value, writes: useWrites(undefined) };
  return (
    <div class="panes">
      <div class="pane middle">
        <div class="stack">
          <Problem error={error} />
          <Card
            title="Resources"
            aside={<AddButton kind="resource" held={data?.items.map((item) => item.name)} />}
          >
            {data?.items.length === 0 && <Empty icon={Boxes} title="No resources" />}
            <Items items={data?.items ?? []} context={context} />
          </Card>
        </div>
      </div>
      <FieldHistory owner={undefined} />
    </div>
  );
}
