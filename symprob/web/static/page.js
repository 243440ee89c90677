// The page's controls: settings, examples, the guide, files and tables.

import { element, worksheet } from "./editor.js";
import { post, request } from "./server.js";
import { abandon, showStatus, solve } from "./solution.js";
import { recalled, remember } from "./storage.js";
import { GUIDE, translate, word } from "./words.js";

const TYPING_PAUSE_MILLISECONDS = 80;
const TABLE_FILE = /\.(csv|tsv|tab|dat|data|xlsx|xlsm|xlsb|xls|ods)$/i;
const byId = (id) => document.getElementById(id);

const settings = recalled("settings", {
  lang: navigator.language.startsWith("zh") ? "zh" : "en",
  steps: "full",
  practice: false,
});
let sheet = recalled("sheet", null);
let examples = [];
let pause;

/** The action, with any failure shown to the user. */
function reporting(action) {
  return (...values) => action(...values).catch((error) => showStatus(error.message));
}

function changeSheet(changes) {
  sheet = { ...sheet, ...changes };
  if (!remember("sheet", sheet)) byId("faults").append(element("button", word("notKept"), { onclick: saveSheet }));
}

function replaceSheet(text, name = "worksheet") {
  if (sheet?.edited && worksheet.value.trim() && !confirm(word("replace"))) return;
  worksheet.value = text;
  solve(settings);
  changeSheet({ text: worksheet.value, name, edited: false });
}

function saveFile(content, suffix) {
  const href = URL.createObjectURL(content);
  element("a", "", { href, download: `${sheet.name}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function saveSheet() {
  saveFile(new Blob([worksheet.value]), "prob");
  changeSheet({ edited: false });
}

async function download(suffix) {
  byId("downloads").hidePopover();
  showStatus(word("preparing"));
  const response = await post("download", worksheet.value, { suffix, steps: settings.steps });
  saveFile(await response.blob(), suffix);
  showStatus("");
}

async function openFiles(files) {
  for (const file of files) {
    if (TABLE_FILE.test(file.name)) await changeTables("PUT", file.name, file);
    else replaceSheet(await (await post("decode", file)).text(), file.name.replace(/\.\w+$/, ""));
  }
}

async function changeTables(method, name, body) {
  await showTables(await request("tables", { name }, { method, body }));
  solve(settings);
}

async function showTables(response) {
  const buttons = (await response.json()).map((name) =>
    element("button", `${name} ×`, {
      ariaLabel: word("remove", name),
      onclick: reporting(() => changeTables("DELETE", name)),
    }),
  );
  byId("tables").replaceChildren(...(buttons.length ? buttons : [word("dropHint")]));
}

async function showGallery() {
  examples = await (await request("gallery")).json();
  const topics = new Map();
  examples.forEach(({ topic, title }, place) => {
    if (!topics.has(topic)) topics.set(topic, element("optgroup", "", { label: topic }));
    topics.get(topic).append(new Option(title, place));
  });
  byId("gallery").replaceChildren(new Option(word("examples"), ""), ...topics.values());
}

async function showLanguage() {
  document.documentElement.lang = settings.lang;
  translate(document);
  const entries = GUIDE.flatMap((entry) => [element("dt", entry[settings.lang]), element("dd", entry.code)]);
  byId("guide").querySelector("dl").replaceChildren(...entries);
  await Promise.all([showGallery(), request("tables").then(showTables)]);
}

async function start() {
  worksheet.value = sheet?.text ?? "";
  await showLanguage();
  if (sheet) solve(settings);
  else replaceSheet(examples[0].text);
}

for (const [name, property] of Object.entries({ lang: "value", steps: "value", practice: "checked" })) {
  byId(name)[property] = settings[name];
  byId(name).onchange = reporting(async () => {
    settings[name] = byId(name)[property];
    remember("settings", settings);
    if (name === "lang") await showLanguage();
    solve(settings);
  });
}

worksheet.oninput = () => {
  abandon();
  changeSheet({ name: sheet?.name ?? "worksheet", text: worksheet.value, edited: true });
  byId("gallery").value = "";
  clearTimeout(pause);
  pause = setTimeout(solve, TYPING_PAUSE_MILLISECONDS, settings);
};
byId("gallery").onchange = ({ target }) => target.value && replaceSheet(examples[target.value].text);
byId("open").onclick = () => byId("files").click();
byId("files").onchange = reporting(async ({ target }) => {
  const files = [...target.files];
  target.value = "";
  await openFiles(files);
});
byId("save").onclick = saveSheet;
byId("show-guide").onclick = () => byId("guide").showModal();
for (const button of byId("downloads").children) button.onclick = reporting(() => download(button.value));
document.ondragover = (event) => event.preventDefault();
document.ondrop = reporting(async (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  await openFiles([...event.dataTransfer.files]);
});

reporting(start)();
