// Signing in, moving between the sections, and trying a message.

import { shown } from "./message.js";
import * as reports from "./reports.js";
import * as review from "./review.js";
import { act, ask, byId, WrongKey } from "./shared.js";

const SECTIONS = { review: review.load, try: () => byId("pasted").focus(), reports: reports.load };

function show(name) {
  for (const id of ["sign-in", ...Object.keys(SECTIONS)]) byId(id).hidden = id !== name;
  document.querySelector("nav").hidden = name === "sign-in";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
}

function signOut() {
  sessionStorage.removeItem("key");
  review.clear();
  show("sign-in");
  byId("key").focus();
}

async function open() {
  // `hamsift demo --serve` hands over its key in the fragment, which is never sent.
  if (location.hash.startsWith("#key=")) {
    sessionStorage.setItem("key", location.hash.slice("#key=".length));
    history.replaceState(null, "", "#review");
  }
  if (!sessionStorage.getItem("key")) return signOut();
  const name = Object.keys(SECTIONS).find((id) => location.hash === `#${id}`) ?? "review";
  show(name);
  scrollTo(0, 0);
  await SECTIONS[name]();
}

addEventListener("failed", ({ detail: error }) => {
  if (error instanceof WrongKey) signOut();
  byId("problem").textContent =
    error instanceof WrongKey ? "That is not the operator's key." : `Not done: ${error.message}`;
});
addEventListener("hashchange", () => act(open));
byId("sign-out").onclick = () => {
  signOut();
  location.reload();
};
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", byId("key").value.trim());
  byId("key").value = "";
  act(open);
};
byId("trial").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("pasted").value.toWellFormed();
  act(async () => byId("tried").replaceChildren(...shown(await ask("review/try", { text }))));
};
byId("pasted").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("trial").requestSubmit();
};
act(open);
