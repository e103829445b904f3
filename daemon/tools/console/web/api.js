// Asking the console's server.

const TOKEN = "weir-token";

/** Moves the link's token out of the address bar, where it would be seen and shared. */
export function takeToken() {
  const token = new URLSearchParams(location.search).get("token");
  if (token) {
    localStorage.setItem(TOKEN, token);
    history.replaceState(null, "", location.pathname + location.hash);
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<any>}
 */
async function request(path, options) {
  const headers = {
    Authorization: `Bearer ${localStorage.getItem(TOKEN)}`,
    "Content-Type": "application/json",
  };
  const response = await fetch(`api/${path}`, Object.assign({ headers }, options)).catch(() => {
    throw new Error("The console does not answer.");
  });
  if (!response.ok) {
    const reason = (await response.text()).trim() || response.statusText;
    throw new Error(reason.charAt(0).toUpperCase() + reason.slice(1));
  }
  return response.json();
}

/**
 * @param {string} name
 * @param {Record<string, string>} query
 */
export function get(name, query = {}) {
  return request(`${name}?${new URLSearchParams(query)}`, {});
}

/**
 * @param {string} name
 * @param {object} body
 */
export function post(name, body) {
  return request(name, { method: "POST", body: JSON.stringify(body) });
}

/**
 * Wraps `work` so that only one call is under way. Calls meanwhile lead to one more, and `work` can
 * ask whether they have made its answer stale.
 * @param {(isStale: () => boolean) => Promise<void>} work
 */
export function oneAtATime(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) {
      return;
    }
    running = true;
    try {
      while (again) {
        again = false;
        await work(() => again);
      }
    } finally {
      running = false;
    }
  };
}
