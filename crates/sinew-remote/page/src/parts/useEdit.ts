// A control's value, while its edits are on their way to the program.
import { useRef, useState } from "preact/hooks";
import { caughtUp } from "../session";

/** Sends an edit, and says whether it was taken. */
export type Setter<T = string> = (edit: T) => Promise<boolean>;

/**
 * What a control is to show, and how it sends an edit. It shows the last edit until `value` has caught up, since the
 * next key or click would otherwise count from the old value.
 */
export function useEdit<T>(value: T, set: Setter<T>): [T, Setter<T>] {
  const [pending, setPending] = useState<{ edit: T }>();
  const queue = useRef<{ newest?: { edit: T }; end: Promise<boolean> }>({
    end: Promise.resolve(true),
  }).current;
  const commit = async (edit: T): Promise<boolean> => {
    const own = { edit };
    setPending(own);
    // One at a time, so that they arrive in order. Only the newest of those that wait is sent, to keep up with a held key.
    const send = () => queue.newest !== own || set(edit);
    queue.newest = own;
    queue.end = queue.end.then(send, send);
    const isTaken = await queue.end;
    if (isTaken) await caughtUp();
    setPending((now) => (now === own ? undefined : now));
    return isTaken;
  };
  return [pending ? pending.edit : value, commit];
}
