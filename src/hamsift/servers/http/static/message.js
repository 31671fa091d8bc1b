// A message with its verdict and highlighted evidence.

import { make, note, tag } from "./shared.js";

const side = (weight) => (weight > 0 ? "spam" : "ham");
const signed = (weight) => `${weight > 0 ? "+" : "−"}${Math.abs(weight).toFixed(2)}`;

// The browser picks a font, and with it the forms of Han characters, by the language.
export function language(text) {
  const scripts = { ko: /\p{sc=Hangul}/u, ja: /\p{sc=Hiragana}/u, zh: /\p{sc=Han}/u };
  return Object.keys(scripts).find((name) => scripts[name].test(text)) ?? "";
}

// Nearly every word weighs something, so colour goes by weight, and the faintest get none.
const FAINT = 0.2;
const MAX_PIECES = 8;

function marked(name, properties, runs, strongest) {
  const lang = language(runs.map(([text]) => text).join(""));
  const pieces = runs.map(([text, weight]) => {
    if (Math.abs(weight) <= FAINT * strongest) return text;
    const mark = make("mark", { className: side(weight), title: signed(weight) }, text);
    mark.style.setProperty("--strength", `${30 + (70 * Math.abs(weight)) / strongest}%`);
    return mark;
  });
  return make(name, { ...properties, lang, dir: "auto" }, ...pieces);
}

export function listed(heading, className, items) {
  if (!items.length) return [];
  const list = make("ul", { className }, ...items.map((item) => make("li", {}, item)));
  return [make("h3", {}, heading), list];
}

const chance = (p) => (p < 0.01 ? "under 1%" : p > 0.99 ? "over 99%" : `${Math.round(100 * p)}%`);

export function shown(message, remarks = [], when = "") {
  const { verdict, subject, text, sender } = message;
  const kind = message.is_mail ? "Mail" : "Comment";
  const quoted = [...subject, ...text].map(([, weight]) => Math.abs(weight));
  const strongest = Math.max(0, ...quoted);
  // A piece without any weight is the filter's reason for its doubt.
  const evidence = verdict.evidence
    .filter(({ weight }) => !weight || Math.abs(weight) >= 0.005)
    .slice(0, MAX_PIECES)
    .map(({ text, weight }) => weight
      ? tag(side(weight), make("bdi", {}, text), " ", make("b", {}, signed(weight)))
      : tag("unsure", text));
  return [
    make("div", { className: "row" },
      tag(verdict.label, `Filter says ${verdict.label}`), ...remarks,
      make("span", { className: "note chance" }, `${chance(verdict.probability)} likely spam`)),
    subject.length > 0 && marked("h2", {}, subject, strongest),
    note(kind, sender && " from ", make("bdi", {}, sender), when && ` · ${when}`),
    marked("div", { className: "text" }, text, strongest),
    message.is_clipped && note("The rest of the text is not shown."),
    ...listed("Evidence: + for spam, − for ham", "row evidence", evidence),
    ...listed("Links", "", message.links),
    ...listed("Attachments", "", message.attachments),
  ].filter(Boolean);
}
