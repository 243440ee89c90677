// Practice: a question's working is hidden, an attempt is marked, and the steps are revealed one at a time.

import { post } from "./server.js";
import { recalled, remember } from "./storage.js";
import { translate, word } from "./words.js";

let work = recalled("attempts", { text: null, byLine: {} });

/** What has been typed and revealed for a question. It is forgotten when the worksheet changes. */
function workOn(text, line) {
  if (work.text !== text) work = { text, byLine: {} };
  return (work.byLine[line] ??= { attempt: "", mark: null, revealed: 0 });
}

/** Turn the solution of the question on a line of the worksheet's text into an exercise. */
export function makeExercise(solution, text, line) {
  const question = solution.querySelector(".question");
  const working = [...solution.querySelectorAll(".step, .answer")];
  if (!question || !solution.querySelector(".answer")) return;
  const form = document.getElementById("attempt").content.firstElementChild.cloneNode(true);
  const [input, output, reveal] = ["input", "output", ".reveal"].map((part) => form.querySelector(part));
  const state = workOn(text, line);
  const stepCount = solution.querySelectorAll(".step").length;

  function update(changes) {
    Object.assign(state, changes);
    // The paragraphs of the answer appear together, after the last step.
    working.forEach((part, place) => (part.hidden = Math.min(place, stepCount) >= state.revealed));
    reveal.disabled = state.revealed > stepCount;
    output.className = state.mark?.status ?? "";
    output.textContent = state.mark ? wordsOf(state.mark) : "";
    remember("attempts", work);
  }

  input.oninput = () => update({ attempt: input.value, mark: null });
  reveal.onclick = () => update({ revealed: state.revealed + 1 });
  form.onsubmit = async (event) => {
    event.preventDefault();
    const attempt = input.value;
    output.className = "";
    output.textContent = word("checking");
    const mark = await post("mark", text, { line, attempt })
      .then((response) => response.json())
      .catch((error) => ({ status: "unsolved", reason: error.message }));
    if (attempt === input.value) update({ mark });
  };
  translate(form);
  input.value = state.attempt;
  input.placeholder = word("yourAnswer");
  update({});
  question.after(form);
}

function wordsOf(mark) {
  return ["right", "wrong"].includes(mark.status) ? word(mark.status) : word("cannotTell", mark.reason);
}
