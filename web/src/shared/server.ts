/** Requests to the studio, from any page that it serves. */

import { unpack } from "./payload";

export const GONE = "The studio has ended. Start it again to go on.";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 0,
    /** The whole answer. */
    readonly details: object = {},
  ) {
    super(message);
  }
}

export async function request(path: string, options: RequestInit = {}): Promise<Response> {
  const response = await fetch(path, { referrerPolicy: "same-origin", ...options }).catch(() => null);
  if (!response) throw new Refusal(GONE);
  if (response.ok) return response;
  const details = await response.json();
  throw new Refusal(details.message, response.status, details);
}

export async function post<T>(path: string, body: object): Promise<T> {
  const headers = { "content-type": "application/json" };
  return unpack(await (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).text());
}
