// The explorer knows the server only through its public JSON API.

const KEY = "suchlike.key";

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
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
    const { status, answer } = await exchange(address(path, parameters), { signal });
    if (status !== 202) return answer;
    onWait?.(answer.detail);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

/** A POST, a PUT or a DELETE. */
export async function send(method, path, body, signal) {
  const { answer } = await exchange(address(path), { method, body: JSON.stringify(body), signal });
  return answer;
}

async function exchange(url, options) {
  const headers = key.get() ? { Authorization: `Bearer ${key.get()}` } : {};
  const response = await fetch(url, { ...options, headers }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (!response) throw new Problem({ detail: "The server cannot be reached. Is it still running?" });
  if (!response.ok || !answer) throw new Problem({ detail: `The server answered ${response.status}.`, ...answer });
  return { status: response.status, answer };
}
