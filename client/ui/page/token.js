// The token of this run of `sendq ui`. Unlike a cookie, local storage is private to one port;
// unlike session storage, it lets a job be opened in a new tab.

const STORED_AS = "sendq-token";

/** For a browser that allows no storage. */
let unstored = "";

/** Takes the token out of the address, so that no link copied from the page carries it. */
export function adoptToken() {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", "#/");
  try {
    localStorage.setItem(STORED_AS, token);
  } catch {
    unstored = token;
  }
}

export function currentToken() {
  try {
    return unstored || (localStorage.getItem(STORED_AS) ?? "");
  } catch {
    return "";
  }
}
