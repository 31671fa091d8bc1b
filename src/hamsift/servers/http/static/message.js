// A message with its verdict and highlighted evidence.

import { make, note, percent, tag } from "./shared.js";

const side = (weight) => (weight > 0 ? "spam" : "ham");
const signed = (weight) => `${weight > 0 ? "+" : "−"}${Math.abs(weight).toFixed(2)}`;

// The browser picks a font, and with it the forms of Han characters, by the language.
export function language(text) {
  const scripts = { ko: /\p{sc=Hangul}/u, ja: /\p{sc=Hiragana}/u, zh: /\p{sc=Han}/u };
  return Object.keys(scripts).find((name) => scripts[name].test(text)) ?? "";
}

function marked(name, properties, runs) {
  const lang = language(runs.map(([text]) => text).join(""));
  const pieces = runs.map(([text, weight]) =>
    weight ? make("mark", { className: side(weight), title: signed(weight) }, text) : text);
  return make(name, { ...properties, lang, dir: "auto" }, ...pieces);
}

export function listed(heading, className, items) {
  if (!items.length) return [];
  const list = make("ul", { className }, ...items.map((item) => make("li", {}, item)));
  return [make("h3", {}, heading), list];
}

export function shown(message, ...remarks) {
  const { verdict, subject, text, sender } = message;
  const kind = message.is_mail ? "Mail" : "Comment";
  const evidence = verdict.evidence.map(({ text, weight }) =>
    tag(side(weight), make("bdi", {}, text), " ", make("b", {}, signed(weight))));
  return [
    make("div", { className: "row" },
      tag(verdict.label, `${verdict.label} · ${percent(verdict.probability)} spam`), ...remarks),
    subject.length > 0 && marked("h2", {}, subject),
    note(kind, sender && " from ", make("bdi", {}, sender)),
    marked("div", { className: "text", tabIndex: 0 }, text),
    message.is_clipped && note("The rest of the text is not shown."),
    ...listed("Evidence: + for spam, − for ham", "row evidence", evidence),
    ...listed("Links", "", message.links),
    ...listed("Attachments", "", message.attachments),
  ].filter(Boolean);
}
