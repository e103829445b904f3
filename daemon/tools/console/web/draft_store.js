// The draft outlasts its tab, in the browser's storage.

const KEY = "weir-draft";

/**
 * `base` is the running configuration that `text` began as, and `downloaded` the text that was last
 * made into a file.
 * @typedef {{text: string, base: string, downloaded: string}} Draft
 */

/** This tab's draft as it is stored, or empty if it holds no work. */
let own = "";

/** @returns {Draft | null} */
export function storedDraft() {
  try {
    return JSON.parse(localStorage.getItem(KEY) || "null");
  } catch (error) {
    return null;
  }
}

/** @param {Draft | null} draft null if it holds no work */
export function storeDraft(draft) {
  const isOursThere = localStorage.getItem(KEY) === own;
  own = draft ? JSON.stringify(draft) : "";
  try {
    if (draft) {
      localStorage.setItem(KEY, own);
    } else if (isOursThere) {
      localStorage.removeItem(KEY);
    }
  } catch (error) {
    // The storage is full, so leaving asks first.
  }
}

// The storage may also hold another tab's draft by now.
addEventListener("beforeunload", (event) => {
  if (own && localStorage.getItem(KEY) !== own) {
    event.preventDefault();
    event.returnValue = "The draft is not saved.";
  }
});
