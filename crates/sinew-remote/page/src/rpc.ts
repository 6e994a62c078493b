import type { Answer } from "./protocol";

export type Params = Record<string, unknown>;

/** The server's code for a program that is not polling. */
export const BUSY = -32004;
export const ENTITY_NOT_FOUND = -23401;
/** These two are the page's own, for when there is no answer at all. */
export const GONE = 0;
export const UNAUTHORIZED = 401;

export class Fault extends Error {
  constructor(
    message: string,
    readonly code: number,
    readonly data?: { column: number; suggestion: string | null },
  ) {
    super(message);
  }
}

/** JSON that is sent as it was typed, since parsing it here would round a large integer. */
export class Raw {
  constructor(readonly text: string) {
    JSON.parse(text);
  }
}

function encode(value: unknown): string {
  if (value instanceof Raw) return value.text;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return JSON.stringify(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${encode(member)}`).join()}}`;
}

const token = new URLSearchParams(location.search).get("token");

export async function rpc<Method extends string>(
  method: Method,
  params: Params = {},
): Promise<Answer<Method>> {
  const gone = () => Promise.reject(new Fault("The program is not there.", GONE));
  const body = encode({ jsonrpc: "2.0", id: 1, method, params });
  const response = await fetch("/", {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
    body,
  }).catch(gone);
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new Fault(await response.text(), response.status);
  }
  const { result, error } = await response.json().catch(gone);
  if (error) throw new Fault(error.message, error.code, error.data);
  return result;
}
