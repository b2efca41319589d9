// Any term's count and rank.

import { get } from "../api.js";
import { h } from "../dom.js";
import { margin, number } from "../format.js";
import { card, search } from "../widgets.js";

export async function lookup(words = "") {
  const { results } = words.trim() ? await get("terms/lookup", { q: words }) : { results: [] };
  const head = h("tr", h("th", "Word"), h("th", "Counted as"), h("th.figure", "Occurrences"), h("th.figure", "Rank"));
  return card(
    { title: "Look up a term", layout: "wide" },
    h("form.filters", { role: "search" }, search("Any English words, however rare", words)),
    results.length > 0 &&
      h("div.scroll", { "aria-live": "polite" }, h("table.lookup", h("thead", head), h("tbody", results.map(row)))),
  );
}

function row({ word, term, wordnet, count, rank }) {
  const figure = (value) => h("td.figure", value ? [number(value.estimate), " ", h("small", margin(value))] : "–");
  const counted = term
    ? [term, " ", h("small", wordnet ? "base form" : "stem")]
    : h("span.soft", "not counted: a stop word or a number");
  return h("tr", h("td.text", word), h("td.text", counted), figure(count), figure(rank));
}
