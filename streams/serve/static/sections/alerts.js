// Every alert, newest first, with its headlines.

import { get } from "../api.js";
import { h } from "../dom.js";
import { bare, plural } from "../format.js";
import { alertList, heading, missing, pager, select } from "../widgets.js";

export const alerts = { name: "alerts", title: "Alerts", render };

async function render(parameters, summary) {
  const page = await get("alerts", { ...parameters, limit: 25 });
  const filters = h(
    "form.filters",
    select(
      "kind",
      "Kind",
      [...new Set([...Object.keys(summary.alerts), parameters.kind])].filter(Boolean).sort(),
      parameters.kind,
    ),
    select("state", "State", ["open", "ended"], parameters.state),
    summary.groups.length > 0 && select("group", "Group", summary.groups, parameters.group),
  );
  const about = plural(page.total, "episode") + (parameters.feed ? ` of ${bare(parameters.feed)}` : "");
  return [
    heading("Alerts", `${about}, newest first.`),
    h(
      "section.card",
      filters,
      page.total ? [alertList(page.results, { evidence: 5 }), pager(page)] : missing("No alerts."),
    ),
  ];
}
