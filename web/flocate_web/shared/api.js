// Talking to the server. Paths are relative, so they carry the token in the page's own address.

const PATIENCE_MS = 20_000;

/** `body` is plain data or a file. Throws an Error whose message is fit to show. */
export async function call(method, path, { query = {}, body } = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const upload = body instanceof Blob;
  let response, answer;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(given)}`, {
      method,
      body: upload ? body : JSON.stringify(body),
      signal: upload ? null : AbortSignal.timeout(PATIENCE_MS),
    });
    answer = await response.json();
  } catch {
    throw new Error("flocate does not answer. Check that it is running and within reach.");
  }
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (path, query) => call("GET", path, { query });
export const post = (path, body = {}) => call("POST", path, { body });

/**
 * Run `step` again and again while the page is in view, never twice at once. `report` gets each
 * failure's message, and null for each success. Returns a function that runs a step right away.
 */
export function poll(step, report, milliseconds) {
  let timer;
  let queue = Promise.resolve();
  async function once() {
    const problem = await step().then(
      () => null,
      (error) => error.message,
    );
    clearTimeout(timer);
    if (!document.hidden) timer = setTimeout(now, milliseconds);
    report(problem);
  }
  const now = () => (queue = queue.then(once, once));
  document.addEventListener("visibilitychange", now);
  now();
  return now;
}
