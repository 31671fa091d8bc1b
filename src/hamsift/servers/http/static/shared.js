// Talking to the server, and building elements. Every string becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
export const day = (seconds) =>
  new Date(1000 * seconds).toLocaleDateString("en", { month: "short", day: "numeric" });

export class WrongKey extends Error {}

export async function ask(path, request) {
  const key = sessionStorage.getItem("key") ?? "";
  if (!/^[ -~]+$/.test(key)) throw new WrongKey();
  const response = await fetch(`v1/${path}`, {
    method: request ? "POST" : "GET",
    headers: { Authorization: `Bearer ${key}` },
    body: request && JSON.stringify(request),
  });
  if ([401, 403].includes(response.status)) throw new WrongKey();
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// One action at a time and in order, so that quick keys act on what the last one left.
let actions = Promise.resolve();
export function act(action) {
  actions = actions.then(async () => {
    byId("problem").textContent = "";
    try {
      await action();
    } catch (error) {
      dispatchEvent(new CustomEvent("failed", { detail: error }));
    }
  });
}

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const tag = (kind, ...children) => make("span", { className: `tag ${kind}` }, ...children);
export const note = (...children) => make("p", { className: "note" }, ...children);
