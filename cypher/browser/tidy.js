// Fits Neo4j Browser to concepts: an id in a table draws its picture, a node's panel starts with
// its name, and kg's own errors are in plain words. It relies on the Browser that jars.lock pins.
"use strict";

const FIRST = ["name", "code", "synonyms", "system", "id"];
const LAST = ["run", "embedding", "managed"];

// Cypher cannot raise an error, so the queries give their message to date(), which quotes it.
const QUOTED_BY_DATE = /^Text cannot be parsed to a Date\n"(.*\s.*)"\n\s*\^$/s;

// A table shows a text in quotes. One with a quote or a backslash of its own is not put in a query.
const SHOWN_ID = /^"\w+:[^\s"\\]+"$/;

const RUN_ON_SIGNING_IN = /^:(config autoComplete: false|style \S+\/kg\/style\.grass)$/;

// The Browser has no interface for running a query, but its Redux store takes one.
function store() {
  let component = document.getElementById("mount")._reactRootContainer._internalRoot.current;
  while (!component.memoizedProps?.store) component = component.child;
  return component.memoizedProps.store;
}

async function draw(shownId) {
  const picture = await (await fetch("kg/picture.cypher")).text();
  const cmd = picture.replace(/"[^"]*"/, () => shownId);
  store().dispatch({ type: "commands/COMMAND_QUEUED", cmd });
}

function linkIds() {
  for (const cell of document.querySelectorAll("[data-testid=frameContents] [role=cell]")) {
    const isId = SHOWN_ID.test(cell.textContent);
    cell.classList.toggle("kg-id", isId);
    cell.title = isId ? "Draw this concept" : "";
    cell.onclick = isId ? () => draw(cell.textContent) : null;
  }
}

function rankOf(key) {
  return FIRST.includes(key) ? FIRST.indexOf(key) - FIRST.length : LAST.indexOf(key) + 1;
}

// The rows belong to React, so they stay where they are and only show in another order.
function orderPanels() {
  const rows = document.querySelectorAll("[data-testid=viz-details-pane-properties-table] > tr");
  for (const row of rows) row.style.order = rankOf(row.cells[0].textContent);
}

function unquoteErrors() {
  for (const message of document.querySelectorAll("[data-testid=cypherFrameErrorMessage]")) {
    const own = QUOTED_BY_DATE.exec(message.textContent);
    if (own) message.textContent = own[1];
  }
}

// Their frames are of no use to a reader, and may arrive last and bury the guide.
function hideSetUp() {
  for (const command of document.querySelectorAll("[data-testid=frameCommand]")) {
    if (RUN_ON_SIGNING_IN.test(command.textContent)) {
      command.closest("[data-testid=frame]").style.display = "none";
    }
  }
}

// On a phone the panel would cover the picture, so it starts closed.
if (matchMedia("(max-width: 600px)").matches) {
  store().dispatch({
    type: "frames/SET_NODE_PROPERTIES_COLLAPSED_BY_DEFAULT",
    expandedByDefault: false,
  });
}

new MutationObserver(() => {
  hideSetUp();
  linkIds();
  orderPanels();
  unquoteErrors();
}).observe(document.body, { childList: true, subtree: true });
