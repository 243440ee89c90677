// The solution, which is filled in block by block as the server finds it.

import { markFault, showLines, worksheet } from "./editor.js";
import { makeExercise } from "./practice.js";
import { messagesOf, post } from "./server.js";
import { word } from "./words.js";

const SLOW_MILLISECONDS = 500;
const solution = document.getElementById("solution");
const stopButton = document.getElementById("stop");
let running = new AbortController();

export function showStatus(text) {
  document.getElementById("status").textContent = text;
}

/** Give up the run in progress. What it showed stays, as stale, until a new run replaces it. */
export function abandon() {
  running.abort();
  for (const block of solution.children) block.classList.add("stale");
  stopButton.hidden = true;
  showStatus("");
  showLines();
}

export function solve(settings) {
  abandon();
  // With answers only, there would be no question to practise on.
  const steps = settings.practice && settings.steps === "none" ? "full" : settings.steps;
  return run(worksheet.value, steps, settings.practice, 0);
}

/** Show the blocks of the text, from the line that was stopped if there is one. */
async function run(text, steps, practice, stoppedLine) {
  const { signal } = (running = new AbortController());
  let slow;
  solution.ariaBusy = "true";
  try {
    for await (const message of messagesOf(await post("solve", text, { steps, line: stoppedLine }, signal))) {
      if (signal.aborted) return;
      if (message.failure) throw new Error(message.failure);
      clearTimeout(slow);
      showProgress(null);
      if (!message.working) show(message, text, practice);
      else if (message.working > stoppedLine) slow = setTimeout(offerStop, SLOW_MILLISECONDS, message.working);
    }
    if (!signal.aborted) showProgress(null);
  } catch (error) {
    if (!signal.aborted) showProgress(null, error.message);
  } finally {
    clearTimeout(slow);
  }
  if (signal.aborted) return;
  for (const block of solution.querySelectorAll(".stale")) block.remove();
  solution.ariaBusy = "false";

  function offerStop(line) {
    if (signal.aborted) return;
    showProgress(() => {
      running.abort();
      showProgress(null);
      run(text, steps, practice, line);
    }, word("working", line));
  }
}

function showProgress(stop, status = "") {
  stopButton.onclick = stop;
  stopButton.hidden = !stop;
  showStatus(status);
}

function show(block, text, practice) {
  const shown = document.createElement("div");
  // The renderer has escaped all that the user typed.
  shown.innerHTML = block.text;
  const fault = shown.querySelector(".fault p");
  if (fault) markFault(block, fault.textContent.replace(/^.*?\d+(:\d+)?: /, ""));
  else if (practice && block.status) makeExercise(shown, text, block.line);
  const stale = solution.querySelector(".stale");
  if (stale) stale.replaceWith(shown);
  else solution.append(shown);
}
