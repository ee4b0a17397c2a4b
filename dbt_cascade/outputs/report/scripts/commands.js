// Commands, and the buttons that copy them.

const COPIED_MILLISECONDS = 1500;

/** Add a Copy button to each command that Python wrote into the header. */
function startCommands(header) {
  for (const written of header.querySelectorAll(".command")) {
    written.replaceWith(commandBlock(find("pre", written).textContent));
  }
  for (const prose of header.querySelectorAll(".prose")) {
    prose.replaceChildren(...withCode(prose.textContent));
  }
  const place = find("[data-copy-all]", header);
  if (!place) return;
  const all = commandText(place.dataset.copyAll);
  all.hidden = true;
  place.parentElement.after(all);
  place.replaceWith(copyButton("Copy all", all));
}

function commandBlock(text) {
  const shown = commandText(text);
  return element("div.command", shown, copyButton("Copy", shown));
}

/** A line breaks before a flag, not at a hyphen inside one. */
function commandText(text) {
  const parts = text
    .split(/( (?=--)|\n)/)
    .map((part, place) => (part.startsWith("--") || !place ? element("span", part) : part));
  const shown = element("pre");
  for (const part of parts) shown.append(part);
  return shown;
}

function copyButton(label, shown) {
  const copy = button(".copy", label, async () => {
    try {
      await navigator.clipboard.writeText(shown.textContent);
      copy.textContent = "Copied";
    } catch {
      // Browsers block the clipboard on pages that are framed, or served over plain HTTP.
      shown.hidden = false;
      getSelection().selectAllChildren(shown);
      copy.textContent = "Press Ctrl+C";
    }
    setTimeout(() => (copy.textContent = label), COPIED_MILLISECONDS);
  });
  copy.ariaLive = "polite";
  return copy;
}

/** Format the flags in a sentence, and any text between backticks, as code. */
function withCode(sentence) {
  const code = (part) => element("code", part.replace(/^`|`$/g, ""));
  return sentence.split(/(`.*?`|--[a-z-]+)/).map((part, place) => (place % 2 ? code(part) : part));
}
