import { CircleAlert, OctagonPause, Unplug } from "lucide-preact";
import { count, sentence } from "../format";
import { toEntity } from "../place";
import { connection, frame, status } from "../session";
import { Link } from "./basics";

const ABSENCES = {
  gone: "The program has gone. Reconnecting…",
  busy: "The program is not answering: it may be stuck, or stopped in a debugger. Waiting…",
  restarted:
    "The program was started again, with another token. Open the address that it printed, or set SINEW_REMOTE_TOKEN to keep one.",
};

export function Banners() {
  const { hit, trouble } = status.value ?? {};
  return (
    <div>
      {connection.value !== "connected" && (
        <p class="banner bad" role="alert">
          <Unplug size={15} />
          {ABSENCES[connection.value]}
        </p>
      )}
      {trouble && (
        <p class="banner bad">
          <CircleAlert size={15} />
          {sentence(trouble)}
        </p>
      )}
      {hit && (
        <p class="banner" role="alert">
          <OctagonPause size={15} />
          <span>
            In frame {hit.frame}, <strong>{hit.by.text}</strong> made{" "}
            {hit.entities.slice(0, 5).map((entity) => (
              <span key={entity}>
                <Link to={toEntity(entity)} look="mono">
                  {entity}
                </Link>{" "}
              </span>
            ))}
            {hit.total > 5 && `and ${count(hit.total - 5)} more `}
            match <code>{hit.text}</code>
          </span>
          {hit.has_moment && frame.value !== "break" && (
            <Link to={{ view: undefined, entity: hit.entities[0], frame: "break" }}>Show that moment</Link>
          )}
        </p>
      )}
    </div>
  );
}
