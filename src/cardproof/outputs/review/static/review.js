// The page's state, its keys, and its one conversation with the server.

import { QUEUES, choiceButtons, finishedView, left, question, tabs, taskView, verdictsView } from "./views.js";

const $ = (id) => document.getElementById(id);
const main = $("main");

let view = null;
let revealed = false;  // This item's text only.
const always = () => sessionStorage.getItem("always") === "yes";
const isBusy = () => main.getAttribute("aria-busy") === "true";
const isFolded = () => Boolean(view.task?.panels.length) && !revealed && !always();

async function send(order, done = "") {
  // A key pressed before the next item has come would answer something that nobody has read.
  if (view && isBusy()) return;
  main.setAttribute("aria-busy", "true");
  const slow = setTimeout(() => {
    main.classList.add("slow");
    $("status").textContent = "Reading the audit…";
  }, 400);
  try {
    const response = await fetch("api", {
      method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(order),
    }).catch(() => {
      throw new Error("The review command does not answer, so this was not saved. Start it again and open its new link.");
    });
    if (!response.ok) throw new Error(await response.text());
    view = await response.json();
    revealed = false;
    $("note").value = view.task?.note ?? "";
    $("problem").hidden = true;
    $("status").textContent = done;
    history.replaceState(null, "", `#${view.queue}`);
    draw();
  } catch (error) {
    $("status").textContent = "";
    $("problem").textContent = error.message;
    $("problem").hidden = false;
  } finally {
    clearTimeout(slow);
    main.classList.remove("slow");
    main.setAttribute("aria-busy", "false");
  }
}

function draw() {
  const { task, progress, queue } = view;
  document.title = `${QUEUES[queue]} · cardproof review`;
  $("title").textContent = view.title;
  $("reviewer").textContent = view.reviewer + (view.quorum > 1 ? ` · quorum ${view.quorum}` : "");
  $("always").setAttribute("aria-pressed", always());
  $("queues").replaceChildren(...tabs(view));
  drawProgress(progress[queue]);

  const unticked = spared();
  const same = main.querySelector(".task")?.dataset.task === task?.id && !isBusy();
  main.replaceChildren(task ? taskView(task, isFolded()) : view.verdicts ? verdictsView(view.verdicts) : finishedView(view));
  // Folding or unfolding an item keeps its ticks.
  for (const box of same ? main.querySelectorAll("input") : []) box.checked = !unticked.includes(box.value);

  for (const id of ["ballot", "note-field", "skip"]) $(id).hidden = !task;
  $("undo").disabled = !view.can_undo;
  $("question").replaceChildren(...(task ? question(task) : []));
  $("choices").replaceChildren(...(task ? choiceButtons(task, isFolded()) : []));
  main.setAttribute("aria-label", task ? task.question : QUEUES[queue]);
  main.scrollTop = 0;
  main.focus({ preventScroll: true });
  main.querySelector(".marked")?.scrollIntoView({ block: "nearest" });
}

function drawProgress(counts) {
  const [done, total] = [counts?.done ?? 0, counts?.total ?? 0];
  const secondLook = ["disagreements", "unsure"].includes(view.queue);
  const number = (value) => value.toLocaleString("en");
  $("count").textContent = !total ? "" : secondLook ? `${number(left(counts))} left` : `${number(done)} of ${number(total)} done`;
  $("progress").max = total || 1;
  $("progress").value = done;
}

const spared = () => [...main.querySelectorAll("input:not(:checked)")].map((box) => box.value);

function open(queue) {
  send(queue === "verdicts" ? { action: "verdicts" } : { action: "open", queue });
}

function answer(key) {
  const { task, queue } = view;
  const claims = task.claims.map((claim) => claim.id);
  if (key === "y" && spared().length === claims.length) {
    $("status").textContent = "Tick a claim that it fails, or answer no.";
    return;
  }
  const { label } = task.choices.find((choice) => choice.key === key);
  const order = { action: "answer", queue, task: task.id, key, claims, spared: spared(), note: $("note").value };
  send(order, `Saved: ${label}.`);
}

function toggleAlways() {
  sessionStorage.setItem("always", always() ? "no" : "yes");
  revealed = false;
  draw();
}

function playNext() {
  const clips = [...main.querySelectorAll("audio")];
  const playing = clips.find((clip) => !clip.paused);
  if (playing) return playing.pause();
  (clips.find((clip) => !clip.played.length) ?? clips[0])?.play();
}

const ACTIONS = {
  always: toggleAlways,
  reveal: () => { revealed = true; draw(); },
  skip: () => send({ action: "skip", queue: view.queue, task: view.task.id }, "Left for later."),
  undo: () => send({ action: "undo" }, "Your last answer is withdrawn."),
  "help-button": () => $("help").showModal(),
  "close-help": () => $("help").close(),
};

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  // The second click of a double click would land on the next item's button.
  if (!button || !view || detail > 1) return;
  const { choice, queue, action } = button.dataset;
  if (choice) answer(choice);
  else if (queue) open(queue);
  else ACTIONS[action ?? button.id]();
});

document.addEventListener("keydown", (event) => {
  if (event.target === $("note")) {
    if (["Enter", "Escape"].includes(event.key) && !event.isComposing) main.focus({ preventScroll: true });
    return;
  }
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (!view || modified || event.repeat || $("help").open || !$("shortcuts").checked) return;
  // On a layout without Latin letters, a key goes by its place.
  const key = (/^[^ -~]$/.test(event.key) ? event.code.replace(/^(Key|Digit)/, "") : event.key).toLowerCase();
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key && !one.closest("[hidden]"));
  if (key === "q") {
    const names = Object.keys(QUEUES);
    open(names.at((names.indexOf(view.queue) + (event.shiftKey ? -1 : 1)) % names.length));
  } else if (key === "p") playNext();
  else if (control === $("note")) control.focus();
  else if (control?.disabled && control.dataset.choice) $("status").textContent = "Read it first: C shows the text.";
  else if (control) control.click();
  else return;
  event.preventDefault();
});

$("shortcuts").checked = sessionStorage.getItem("shortcuts") !== "off";
$("shortcuts").addEventListener("change", ({ target }) => sessionStorage.setItem("shortcuts", target.checked ? "on" : "off"));

const wanted = location.hash.slice(1);
open(Object.hasOwn(QUEUES, wanted) ? wanted : "findings");
