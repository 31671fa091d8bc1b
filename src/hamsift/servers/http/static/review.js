// The queue of questions, and the answers to them.

import { language, listed, shown } from "./message.js";
import { act, ask, byId, counted, day, make, note, tag } from "./shared.js";

const REASONS = {
  disputed: "Reporters disagree",
  contradicted: "Filter and report differ",
  unsure: "Arrived unsure",
};

let questions = [];
let position = 0;
let unlisted = 0;
const answered = [];

export async function load() {
  const queue = await ask("review");
  questions = queue.questions;
  unlisted = queue.total - questions.length;
  position = 0;
  byId("mail-note").hidden = queue.shows_mail;
  draw();
}

export function clear() {
  questions = [];
  unlisted = answered.length = 0;
  draw();
}

function draw() {
  position = Math.max(0, Math.min(position, questions.length - 1));
  const question = questions[position];
  const hadFocus = byId("queue").contains(document.activeElement);
  byId("waiting").textContent = questions.length + unlisted || "";
  byId("queue").replaceChildren(...questions.map(entry));
  byId("question").replaceChildren(...(question ? details(question) : [make("div", { className: "empty" },
    make("h2", {}, "Nothing to review"),
    note("Messages come here when the filter is unsure, or a report disagrees with it."))]));
  byId("question").scrollTop = 0;
  byId("say-spam").disabled = byId("say-ham").disabled = !question;
  byId("undo").disabled = !answered.length;
  const current = byId("queue").querySelector("[aria-current]");
  if (current) byId("queue").scrollTop = current.offsetTop - byId("queue").offsetTop - 150;
  if (hadFocus) byId("question").focus();
}

function entry({ copies, reason, message }, index) {
  const { start } = copies[0];
  const copyCount = copies.length > 1 ? ` · ${copies.length} copies` : "";
  const button = make("button",
    { className: `entry ${message.verdict.label}`, onclick: () => act(() => pick(index)) },
    make("bdi", { className: "line", lang: language(start) }, start || "(no text)"),
    make("span", { className: "note" }, REASONS[reason] + copyCount));
  if (index === position) button.setAttribute("aria-current", "true");
  return make("li", {}, button);
}

function details({ message, reason, copies, time, said_spam, said_ham }) {
  const said = (label, names) => names.length > 0 && make("span", {},
    tag(label, label), " ", make("bdi", {}, names.slice(0, 8).join(", ")),
    names.length > 8 && ` and ${names.length - 8} more`);
  const others = copies.slice(1).map((copy) => make("label", { className: "row" },
    make("input", {
      type: "checkbox",
      checked: !copy.isLeftOut,
      onchange: (event) => { copy.isLeftOut = !event.target.checked; },
    }),
    make("span", { className: "line" },
      make("bdi", { className: "line", lang: language(copy.start) }, copy.start),
      make("bdi", { className: "line note" }, copy.sender))));
  const alike = counted(others.length, "near copy", "near copies");
  const remarks = [tag("", REASONS[reason]), others.length > 0 && tag("", `${copies.length} copies`)];
  return [
    ...shown(message, remarks, day(time)),
    ...listed("Reported as", "row said", [said("spam", said_spam), said("ham", said_ham)].filter(Boolean)),
    ...listed(`Your answer also covers ${alike}`, "copies", others),
  ];
}

function moveTo(index) {
  position = index;
  draw();
}

function pick(index) {
  moveTo(index);
  scrollTo(0, 0); // on a phone, the queue is below the question
}

async function answer(label) {
  const question = questions[position];
  if (!question) return;
  const chosen = question.copies.filter((copy) => !copy.isLeftOut).map((copy) => copy.identity);
  const { identities } = await ask("review/answer", { identities: chosen, label });
  answered.push({ question, position, identities });
  questions.splice(position, 1);
  byId("done").textContent = `Learned ${counted(identities.length, "message")} as ${label}.`;
  // Copies that were left out come back as a question of their own.
  if (chosen.length < question.copies.length || (unlisted && !questions.length)) await load();
  else draw();
  scrollTo(0, 0);
}

async function undo() {
  const last = answered.at(-1);
  if (!last) return;
  const { count } = await ask("review/undo", { identities: last.identities });
  answered.pop();
  byId("done").textContent = `Took back your label of ${counted(count, "message")}.`;
  const restored = new Set(count ? last.question.copies.map((copy) => copy.identity) : []);
  questions = questions.filter(({ copies }) => !restored.has(copies[0].identity));
  const at = Math.min(last.position, questions.length);
  if (count) questions.splice(at, 0, last.question);
  moveTo(at);
}

const KEYS = {
  KeyS: () => answer("spam"),
  KeyH: () => answer("ham"),
  KeyU: undo,
  KeyJ: () => moveTo(position + 1),
  KeyK: () => moveTo(position - 1),
};

addEventListener("keydown", (event) => {
  if (byId("review").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  // With a Korean or Chinese layout the key gives no Latin letter, so its place decides.
  const name = /^[ -~]$/.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code;
  if (KEYS[name] && (!event.repeat || ["KeyJ", "KeyK"].includes(name))) act(KEYS[name]);
});
// The second click of a double click would answer a question that nobody has read.
for (const [id, action] of [["say-spam", KEYS.KeyS], ["say-ham", KEYS.KeyH]]) {
  byId(id).onclick = (event) => event.detail < 2 && act(action);
}
byId("undo").onclick = () => act(undo);
byId("reload").onclick = () => act(load);
// Only an empty queue refreshes itself, so that no question changes under a key press.
setInterval(() => {
  if (!questions.length && !byId("review").hidden && !document.hidden) act(load);
}, 30_000);
