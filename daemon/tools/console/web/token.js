// Where the browser keeps the token, and the page that was wanted before signing in.

const TOKEN = "weir-token";
const WANTED = "weir-wanted";
const WANTED_FOR_MS = 15 * 60 * 1000;

export function storedToken() {
  return localStorage.getItem(TOKEN) || "";
}

/** The link that holds the token may be opened in another tab, which knows nothing of this one. */
export function noteWantedPage() {
  localStorage.setItem(WANTED, JSON.stringify({ hash: location.hash, at: Date.now() }));
}

/** Moves the link's token out of the address bar, where it would be seen and shared. */
export function takeToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (token) {
    const wanted = JSON.parse(localStorage.getItem(WANTED) || "{}");
    const hash = location.hash || (Date.now() - wanted.at < WANTED_FOR_MS ? wanted.hash : "");
    localStorage.removeItem(WANTED);
    localStorage.setItem(TOKEN, token);
    history.replaceState(null, "", location.pathname + hash);
  }
}
