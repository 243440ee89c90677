// What outlasts a reload. Each tab has its own copy, and a new tab starts from the last change in any.

export function recalled(name, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(name) ?? localStorage.getItem(name)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** Keep a value, and say whether the browser had room for it. */
export function remember(name, value) {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
