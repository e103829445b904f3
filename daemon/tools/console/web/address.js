// The page's place, which is kept in the address as `#/VIEW/PART/PART?NAME=VALUE`, so that a link,
// Back and a reload all lead to the same thing.

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch (error) {
    return text;
  }
}

export function address() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, ...parts] = path.split("/").map(decoded);
  return { name, parts, query: new URLSearchParams(query.join("?")) };
}

/**
 * @param {string} view
 * @param {Record<string, string> | URLSearchParams} query
 * @param {string[]} parts
 */
export function route(view, query = {}, parts = []) {
  const search = String(new URLSearchParams(query));
  return `#/${[view, ...parts.map(encodeURIComponent)].join("/")}${search && "?"}${search}`;
}

/**
 * Notes the state of the view in the address, without leaving it. An empty value is removed.
 * @param {Record<string, string | number>} state
 */
export function remember(state) {
  const { name, parts, query } = address();
  for (const [field, value] of Object.entries(state)) {
    if (value === "" || value === 0) {
      query.delete(field);
    } else {
      query.set(field, String(value));
    }
  }
  history.replaceState(history.state, "", route(name, query, parts));
}
