// Search, by instruction, pipe, buffer, flag, source text (of callers too), file and line, tile or expert.

const SEARCH_DELAY_MS = 120;

/** Letter case and underscores do not count, so DataCopy finds data_copy. "expert 3" does not find expert 31. */
function matcher(query) {
  const plain = (text) => text.toLowerCase().replaceAll("_", "");
  const words = plain(query).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(/\d$/.test(words) ? `${words}(?!\\d)` : words);
  return (text) => Boolean(text && words) && pattern.test(plain(text));
}

function search(query) {
  if (!query) return setMark(null);
  const has = matcher(query),
    operands = run.operands.map((operand) => has(operand.buffer));
  const inText = sitesUnder((site) => has(lineText(site)));
  const atPlace = /[.:]/.test(query) ? sitesUnder((site) => has(placeName(site))) : [];
  const isFound = ({ op, pipe, flag, slot, site, operands: own }) =>
    inText[site] || atPlace[site] || own.some((number) => operands[number]) || [op, pipe, flag, slot].some(has);
  setMark({ ...newMark(`“${query}”`, isFound, run.tiles.map(has)), query });
}

function setUpSearch() {
  const box = byId("search");
  let timer;
  const searchNow = () => {
    clearTimeout(timer);
    if ((state.mark?.query ?? "") !== box.value.trim()) search(box.value.trim());
  };
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(searchNow, SEARCH_DELAY_MS);
  };
  box.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    searchNow();
    stepThroughMatches(event.shiftKey ? -1 : 1);
  };
  watch(["mark"], () => {
    if (!state.mark?.query) box.value = "";
  });
}
