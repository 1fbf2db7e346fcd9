"use strict";
// The page is whole without this script. It adds the filters, and opens folds.
const byId = (id) => document.getElementById(id);

if (byId("claims")) {
  const rows = [...document.querySelectorAll("table.claims tbody tr")];
  const texts = rows.map((row) => row.textContent.toLowerCase());
  const [verdict, domain, search] = ["by-verdict", "by-domain", "by-text"].map(byId);
  // A long table starts short, so that the rest of the page is within reach.
  const shorten = (short) => {
    document.querySelector("table.claims").classList.toggle("short", short);
    byId("all-claims").hidden = !short;
  };
  const filter = () => {
    shorten(false);
    const terms = search.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => {
      row.hidden = !(
        ["", row.dataset.verdict].includes(verdict.value) &&
        ["", row.dataset.domain].includes(domain.value) &&
        terms.every((term) => texts[index].includes(term))
      );
    });
    const shown = rows.filter((row) => !row.hidden).length;
    byId("shown").textContent = `Showing ${shown} of ${rows.length} claims.`;
    byId("shown").hidden = shown === rows.length;
  };
  const showOnly = (wanted) => {
    [verdict.value, domain.value, search.value] = [wanted, "", ""];
    filter();
  };
  const filters = document.querySelector(".filters");
  filters.hidden = false;
  filters.addEventListener("input", filter);
  byId("all-claims").addEventListener("click", filter);
  shorten(rows.length > 40 && !location.hash.startsWith("#claim-"));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (link?.dataset.verdict) showOnly(link.dataset.verdict);
    else if (link && rows.some((row) => `#${row.id}` === link.hash && !row.offsetHeight)) showOnly("");
  });
}

const unfold = byId("unfold");
if (unfold) {
  unfold.hidden = !document.querySelector("details.seed");
  unfold.addEventListener("click", () => {
    const open = unfold.getAttribute("aria-pressed") === "false";
    unfold.setAttribute("aria-pressed", open);
    for (const fold of document.querySelectorAll(".seeds details")) fold.open = open;
  });
}

// Not every browser opens the folds around a link's target by itself.
const reveal = () => {
  const target = byId(location.hash.slice(1));
  if (!target?.closest("details")) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
};
addEventListener("hashchange", reveal);
reveal();
