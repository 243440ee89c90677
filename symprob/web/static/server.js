// Requests to the server. Their addresses are relative, and so they carry the token.

import { word } from "./words.js";

/** The response, or an error whose message can be shown. */
export async function request(path, query = {}, options = {}) {
  const search = new URLSearchParams({ lang: document.documentElement.lang, ...query });
  const response = await fetch(`${path}?${search}`, options).catch(() => {
    throw new Error(word("offline"));
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export function post(path, body, query, signal) {
  return request(path, query, { method: "POST", body, signal });
}

/** The objects of a response that has one on each line, as they arrive. */
export async function* messagesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}
