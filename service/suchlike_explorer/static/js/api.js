// The explorer knows the server only through its public JSON API.

const KEY = "suchlike.key";

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => (value ? sessionStorage.setItem(KEY, value) : sessionStorage.removeItem(KEY)),
};

export class Problem extends Error {
  constructor({ detail, status, code }) {
    super(detail);
    Object.assign(this, { status, code });
  }
}

/** The parameters that have a value, as [name, value] pairs. */
export function given(parameters) {
  return Object.entries(parameters).filter(([, value]) => value != null && value !== "" && value.length !== 0);
}

export function queryString(parameters) {
  const pairs = given(parameters).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/** Relative to the page, so that a proxy may serve everything under a prefix. */
export function address(path, parameters = {}) {
  return new URL(path + queryString(parameters), location.href).href;
}

/** Asks again for as long as the server answers 202. */
export async function get(path, parameters, { signal, onWait } = {}) {
  for (let pause = 300; ; pause = Math.min(1.3 * pause, 3000)) {
    const response = await send(address(path, parameters), signal);
    const body = await response.json().catch(() => null);
    signal?.throwIfAborted();
    if (!response.ok || !body) throw new Problem({ detail: `The server answered ${response.status}.`, ...body });
    if (response.status !== 202) return body;
    onWait?.(body.detail);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

async function send(url, signal) {
  try {
    return await fetch(url, { signal, headers: key.get() ? { Authorization: `Bearer ${key.get()}` } : {} });
  } catch {
    signal?.throwIfAborted();
    throw new Problem({ detail: "The server cannot be reached. Is it still running?" });
  }
}
