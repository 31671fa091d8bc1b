// Error rates, reports over time, and the reporters.

import { act, ask, byId, counted, day, make, percent } from "./shared.js";

const MAX_ROWS = 200;
const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);

export async function load() {
  const today = new Date().setHours(0, 0, 0, 0) / 1000;
  const [figures, status] = await Promise.all([ask("review/figures", { today }), ask("status")]);
  drawErrors(figures);
  drawDays(figures.days);
  const { reporters } = status;
  byId("reporters").replaceChildren(...reporters.slice(0, MAX_ROWS).map(row));
  byId("more-reporters").textContent = reporters.length > MAX_ROWS
    ? `These are the ${MAX_ROWS} busiest of ${counted(reporters.length, "reporter")}.` : "";
}

function drawErrors({ earlier_verdicts: { ham, spam }, verdicts_since_start: recent }) {
  const rates = [
    ["Ham called spam", ham.spam, sum(ham)],
    ["Spam called ham", spam.ham, sum(spam)],
    ["Left unsure", ham.unsure + spam.unsure, sum(ham) + sum(spam)],
  ];
  byId("errors").replaceChildren(...rates.map(([name, count, total]) => make("div", {},
    make("dt", {}, name),
    make("dd", { className: "rate" }, total ? percent(count / total) : "–"),
    make("dd", { className: "note" }, `${count} of ${counted(total, "message")}`))));
  const judged = sum(recent);
  const shares = Object.entries(recent).map(([label, n]) => `${percent(n / judged)} ${label}`);
  byId("traffic").textContent = judged
    ? `Since it started, the server has judged ${counted(judged, "message")}: ${shares.join(", ")}.`
    : "";
}

function drawDays(days) {
  const most = Math.max(...days.map(({ spam, ham }) => spam + ham));
  const name = (start) => day(start + 43200); // noon, which a change of clocks leaves on its day
  byId("busiest").textContent = most ? `The busiest day had ${counted(most, "report")}.` : "None.";
  byId("days").replaceChildren(...days.map((counts) => {
    const title = `${name(counts.start)}: ${counts.spam} spam, ${counts.ham} ham`;
    const bars = ["spam", "ham"].map((label) => {
      const bar = make("span", { className: label });
      bar.style.height = `${(100 * counts[label]) / (most || 1)}%`;
      return bar;
    });
    return make("div", { title, role: "img", ariaLabel: title }, ...bars);
  }));
  const ends = [days[0], days[days.length >> 1], days.at(-1)];
  byId("day-names").replaceChildren(...ends.map(({ start }) => make("span", {}, name(start))));
}

function row({ user, channel, spam, ham, trust, last }) {
  const name = user || (channel ? `${channel} (channel)` : "Operator");
  const reporter = user ? { user } : channel && { channel };
  const undo = reporter && make("button", {
    className: "plain",
    ariaLabel: `Undo the reports of ${name}`,
    onclick: () => act(() => undoReporter(name, reporter)),
  }, "Undo all");
  return make("tr", {},
    make("th", { scope: "row" }, make(reporter ? "bdi" : "b", {}, name)),
    ...[spam, ham].map((count) => make("td", {}, count.toLocaleString("en"))),
    make("td", {}, ...(trust === null ? ["–"] : [percent(trust), make("meter", { value: trust })])),
    make("td", { className: "wide" }, day(last)),
    make("td", {}, undo));
}

async function undoReporter(name, reporter) {
  const { forgotten } = await ask("forget-reports", { ...reporter, dry_run: true });
  if (!confirm(`Erase ${counted(forgotten, "report")} of ${name}? They cannot be restored.`)) return;
  await ask("forget-reports", reporter);
  await load();
}
