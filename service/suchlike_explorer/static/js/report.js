// The page that `suchlike report` writes. It asks no server: its data is in the file.
import { Catalog } from "./catalog.js";
import { fill, h } from "./dom.js";
import { plural } from "./format.js";
import { heading, notice, select } from "./layout.js";
import { METHODS, Maps } from "./maps.js";
import { neighbourColumns } from "./neighbours.js";
import { picker } from "./picker.js";
import { quality, whatALogAdds } from "./quality.js";

const SUGGESTIONS = 8;
const report = JSON.parse(document.getElementById("report").textContent);
const catalog = new Catalog({ fields: report.fields, has_behaviour: report.status.has_behaviour }, report.status);

function qualitySection() {
  if (!report.status.events) return whatALogAdds(report.status);
  return typeof report.evaluation === "string"
    ? notice("Not measured", h("p", report.evaluation))
    : quality(report.evaluation);
}

function mapSection() {
  const [body, colours] = [h("div"), h("span")];
  let [maps, colour, item] = [];
  function pick(id) {
    item = id;
    maps.mark(id, Object.hasOwn(report.neighbours, id) ? report.neighbours[id] : {});
  }
  function show(method) {
    maps = new Maps(report.maps[method], pick);
    maps.followTheme();
    fill(
      colours,
      maps.colourMenu(catalog, colour, (field) => (colour = field)),
    );
    fill(body, maps.element);
    pick(item);
  }
  async function suggest(text) {
    const items = maps.data.ids.map((id, point) => ({ id, title: maps.data.titles[point] }));
    const holding = items.filter(({ title }) => title.toLowerCase().includes(text.toLowerCase()));
    // The shortest is the nearest to what was typed.
    return holding.sort((a, b) => a.title.length - b.title.length).slice(0, SUGGESTIONS);
  }
  show("tsne");
  return [
    h(
      ".toolbar",
      picker("Find an item", suggest, ({ id }) => pick(id)),
      select("Method", METHODS, "tsne", show),
      colours,
    ),
    body,
  ];
}

function sample({ title, lists }, at) {
  return h("details.sample", { open: at < 2 }, h("summary", title), neighbourColumns(catalog, lists));
}

const { items, users, events, built, encoder, ranking } = report.status;
const log = events ? `, ${plural(events, "event")} from ${plural(users, "user")}` : "";
const about = `${plural(items, "item")}${log}. Built on ${built.slice(0, 10)} with the ${encoder} encoder; it ranks by ${ranking}.`;
const section = (title, body) => h("section", h("h2", title), body);
fill(
  document.querySelector("main"),
  heading(`suchlike report: ${report.name}`, about),
  section("Quality", qualitySection()),
  section("Maps", mapSection()),
  section("Sample neighbours", report.samples.map(sample)),
);
