// Where in a configuration the cursor stands. It goes by the text alone, as a draft that is being
// typed is seldom valid YAML.

const ITEM_MARKS = /^ *(?:- +)*/;
const OPENING_KEY = /^ *(?:- +)*(?:"(.*)"|'(.*)'|([^#].*?)):\s*(?:&\S+\s*)?(?:#.*)?$/;

/** @param {string} line */
export function contentColumn(line) {
  return (ITEM_MARKS.exec(line) || [""])[0].length;
}

/**
 * The keys of the block maps around a line, outermost first.
 * @param {string[]} above the lines before it
 * @param {number} column where its content begins
 */
function enclosingKeys(above, column) {
  const keys = [];
  for (let index = above.length - 1; index >= 0 && column > 0; index -= 1) {
    const found = OPENING_KEY.exec(above[index]);
    if (found && contentColumn(above[index]) < column && !/^\s*#/.test(above[index])) {
      column = contentColumn(above[index]);
      keys.unshift(found[1] || found[2] || found[3]);
    }
  }
  return keys;
}

/**
 * `path` leads to the map that holds the cursor, and `key` is set if the cursor is in a value.
 * @param {string[]} above the lines before the cursor's
 * @param {string} typed its own line, up to the cursor
 * @returns {{path: string[], key: string} | null} null in a comment
 */
export function placeAfter(above, typed) {
  const column = contentColumn(typed);
  // For each bracket that is open, the key whose value it began.
  /** @type {{key: string, isList: boolean}[]} */
  const open = [];
  let [key, text] = ["", ""];
  const tokens = typed.slice(column).match(/"(?:\\.|[^"\\])*"?|'[^']*'?|: +|(?:^| )#|./g) || [];
  for (const token of tokens) {
    if (token.trim() === "#") {
      return null;
    } else if (token.startsWith(": ") && !key) {
      [key, text] = [text.trim().replace(/^["']|["']$/g, ""), ""];
    } else if ("{[".includes(token) && !text.trim()) {
      open.push({ key, isList: token === "[" });
      [key, text] = ["", ""];
    } else if (",}]".includes(token) && open.length > 0) {
      open.length -= token === "," ? 0 : 1;
      [key, text] = ["", ""];
    } else {
      text += token;
    }
  }
  const path = enclosingKeys(above, column).concat(open.map((each) => each.key).filter(Boolean));
  const isItem = !key && open.length > 0 && open[open.length - 1].isList;
  return isItem ? { path: path.slice(0, -1), key: path[path.length - 1] } : { path, key };
}

/**
 * The names that a section defines in block style.
 * @param {string[]} lines
 * @param {string} section
 */
export function namesUnder(lines, section) {
  const names = [];
  let column = 0;
  const start = lines.findIndex((line) => line.startsWith(`${section}:`));
  for (const line of start < 0 ? [] : lines.slice(start + 1)) {
    const found = /^( *)["']?([^\s#"'][^"':]*)["']?:/.exec(line);
    if (found && found[1] === "") {
      break;
    }
    column = column || (found ? found[1].length : 0);
    if (found && found[1].length === column) {
      names.push(found[2]);
    }
  }
  return names;
}
