// suchlike in a web page: lists, a search box and tracking. docs/browser.md is its manual.
//
//   <script async src="https://suchlike.example/v1/suchlike.js" data-key="BROWSER_KEY"></script>
//
// A page has to work when this file does not arrive. So it never calls the script: it describes
// what it wants in markup, and pushes commands onto the array `window.suchlike`.

(() => {
  "use strict";

  // A second copy of the script would send every event twice.
  if (window.suchlike?.loaded) return;

  const settings = document.currentScript.dataset;
  const API = new URL(settings.api ?? ".", document.currentScript.src);
  const TIMEOUT_MS = Number(settings.timeout ?? 8000);
  const STORAGE_KEY = "suchlike.visitor";
  // Long enough to skip the keystrokes of a fast typist, and too short to notice.
  const TYPING_PAUSE_MS = 80;
  const SUGGESTED_ITEMS = 6;

  // ---- The service ----

  /** POST to a route, or GET it if there is no body. A refusal throws, with the problem's code. */
  async function request(route, body) {
    const response = await fetch(new URL(route, API), {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${settings.key}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      credentials: "omit",
      signal: AbortSignal.timeout(TIMEOUT_MS),
      // A click's request has to outlive the page that the click leaves.
      keepalive: route === "events",
    });
    const answer = await response.json();
    if (!response.ok) throw Object.assign(new Error(answer.detail), { code: answer.code });
    return answer;
  }

  /** Tell the developer what went wrong. The shopper sees nothing. */
  function warn(problem) {
    console.warn(`suchlike: ${problem.message}`);
  }

  // ---- Who is browsing ----

  let consented = false;
  let customerToken = null;
  let visitorToken = null;
  let visitorIsStored = false;
  // The search for a visitor's token, which all who need it share.
  let findingVisitor = null;

  /** Return the result of using localStorage, or null where the browser blocks it. */
  function withStorage(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  function storedVisitor() {
    return withStorage((storage) => storage.getItem(STORAGE_KEY));
  }

  function setVisitor(token) {
    visitorToken = token;
    if (token) {
      withStorage((storage) => storage.setItem(STORAGE_KEY, token));
    } else {
      withStorage((storage) => storage.removeItem(STORAGE_KEY));
    }
    visitorIsStored = token !== null && storedVisitor() === token;
    fillTokenInputs();
  }

  /** Put the visitor's token in the forms that ask for it, such as a login or a checkout. */
  function fillTokenInputs() {
    for (const input of document.querySelectorAll("input[data-suchlike-token]")) {
      input.value = visitorToken ?? "";
    }
  }

  async function findVisitor() {
    try {
      const token = storedVisitor() ?? (await request("tokens", {})).token;
      // Consent may have been withdrawn while the token was on its way.
      if (consented && !customerToken) setVisitor(token);
    } catch (problem) {
      warn(problem);
    }
  }

  /** Return the token of whoever is browsing, or null if there is none or no consent to use it. */
  async function currentToken() {
    if (visitorIsStored && !storedVisitor()) {
      // Another tab has erased it, so what this page was told about consent is out of date.
      consented = false;
      setVisitor(null);
    }
    if (consented && !customerToken && !visitorToken) {
      findingVisitor ??= findVisitor().finally(() => (findingVisitor = null));
      await findingVisitor;
    }
    return consented ? (customerToken ?? visitorToken) : null;
  }

  /** Call `send` with the current token. If that one has ended, try once with a new one. */
  async function withToken(send) {
    const token = await currentToken();
    try {
      return await send(token);
    } catch (problem) {
      if (problem.code !== "invalid_token") throw problem;
      if (token === customerToken) customerToken = null;
      if (token === visitorToken) setVisitor(null);
      return send(await currentToken());
    }
  }

  // ---- Tracking ----

  // The elements whose view has been sent, so that a change of token does not send it again.
  const viewed = new WeakSet();

  /** Send an event, if there is consent. `details` may have a `quantity` or a `list_id`. */
  function track(type, item, details = {}) {
    const event = { ...details, type, item_id: item };
    const send = (token) => token && request("events", { events: [{ ...event, token }] });
    withToken(send).catch(warn);
  }

  function trackViews() {
    if (!consented) return;
    for (const element of document.querySelectorAll("[data-suchlike-view]")) {
      if (!viewed.has(element)) track("view", element.dataset.suchlikeView);
      viewed.add(element);
    }
  }

  /** Send the event of a form or a button that adds to the cart, or takes from it. */
  function trackCart(control) {
    const { suchlikeCart: added, suchlikeRemove: removed } = control.dataset;
    const quantity = Number(control.elements?.quantity?.value) || undefined;
    if (added) track("add_to_cart", added, { quantity });
    if (removed) track("remove_from_cart", removed);
  }

  function watchForms() {
    const onSubmit = (event) => {
      fillTokenInputs();
      trackCart(event.target);
    };
    const onClick = (event) => {
      const button = event.target.closest?.("[data-suchlike-cart], [data-suchlike-remove]");
      if (button && !button.matches("form")) trackCart(button);
    };
    // In the capturing phase, the page's own handlers cannot hide an event from these.
    document.addEventListener("submit", onSubmit, true);
    document.addEventListener("click", onClick, true);
  }

  // ---- Templates ----

  // {name}, or {name|EUR} for an amount of money.
  const PLACEHOLDER = /\{([^{}|]+)(?:\|([A-Z]{3}))?\}/g;
  // The attributes that take a catalog's text. No browser runs what is in these.
  const TEXT_ATTRIBUTE = /^(alt|title|value|class|aria-.+|data-.+)$/;
  const ADDRESS_ATTRIBUTE = { a: "href", img: "src" };

  /** Return the value with this name, which may be a path such as facets.price.max. */
  function lookUp(values, name) {
    return values[name] ?? name.split(".").reduce((inner, key) => inner?.[key], values);
  }

  function isSet(value) {
    return Array.isArray(value) ? value.length > 0 : Boolean(value);
  }

  function asText(value, currency) {
    if (currency && typeof value === "number") {
      const language = document.documentElement.lang || undefined;
      return value.toLocaleString(language, { style: "currency", currency });
    }
    return Array.isArray(value) ? value.join(", ") : String(value ?? "");
  }

  function fillText(pattern, values) {
    const text = (_, name, currency) => asText(lookUp(values, name), currency);
    return pattern.replace(PLACEHOLDER, text);
  }

  /** Return the address that a pattern gives, or null unless it is an http or https one. */
  function fillAddress(pattern, values) {
    try {
      const address = pattern.replace(PLACEHOLDER, (_, name, currency, position) => {
        // Of several images or links, the first is the main one.
        const text = asText([lookUp(values, name)].flat()[0], currency);
        // A value at the start is an address. Anywhere else it is one part of an address.
        return position === 0 ? text : encodeURIComponent(text);
      });
      const url = new URL(address, document.baseURI);
      return address && ["http:", "https:"].includes(url.protocol) ? url.href : null;
    } catch {
      return null;
    }
  }

  function fillAttributes(element, values) {
    for (const { name, value } of [...element.attributes]) {
      if (value.search(PLACEHOLDER) < 0) continue;
      if (TEXT_ATTRIBUTE.test(name)) {
        element.setAttribute(name, fillText(value, values));
      } else if (name === ADDRESS_ATTRIBUTE[element.localName]) {
        const address = fillAddress(value, values);
        if (address) element.setAttribute(name, address);
        else if (name === "src") element.remove();
        else element.removeAttribute(name);
      }
    }
  }

  // The result that each copy of a `data-each` element shows.
  const resultOf = new WeakMap();

  /** Put a filled copy of an element in its place for each member of the list that it names. */
  function repeat(element, values) {
    const name = element.dataset.each || "results";
    element.removeAttribute("data-each");
    const members = [lookUp(values, name) ?? []].flat();
    for (const member of members) {
      const copy = element.cloneNode(true);
      element.before(copy);
      if (name === "results") {
        resultOf.set(copy, member);
        fill(copy, itemValues(member));
      } else {
        fill(copy, typeof member === "object" ? member : { value: member });
      }
    }
    element.remove();
  }

  /** Fill in a copy of a template. Values only ever become text, and are never parsed as HTML. */
  function fill(node, values) {
    if (node instanceof Text) {
      node.data = fillText(node.data, values);
      return;
    }
    if (node instanceof Element) {
      if (node.matches("script, style")) return;
      const { each, if: required, unless: forbidden } = node.dataset;
      if (each !== undefined) return repeat(node, values);
      if (required && !isSet(lookUp(values, required))) return node.remove();
      if (forbidden && isSet(lookUp(values, forbidden))) return node.remove();
      fillAttributes(node, values);
    }
    for (const child of [...node.childNodes]) fill(child, values);
  }

  /** Return a filled copy of a template. It loads no image until it is put in the page. */
  function render(template, values) {
    const copy = template.content.cloneNode(true);
    fill(copy, values);
    return copy;
  }

  /** Return what a template can say of a result or a suggestion. */
  function itemValues({ id, title, item, why }) {
    return { title, ...item, id, why: why?.text };
  }

  function build(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  // ---- <suchlike-list> ----

  /** Read "a, b", or a JSON array for members that have commas. */
  function parseList(text) {
    if (text.startsWith("[")) return JSON.parse(text);
    return text.split(",").map((member) => member.trim()).filter(Boolean);
  }

  // The attributes that are options of the query, and how each is read.
  const OPTIONS = {
    scenario: String,
    item: String,
    items: parseList,
    likes: parseList,
    history: String,
    q: String,
    filter: String,
    exclude: parseList,
    fields: parseList,
    facets: parseList,
    sort: String,
    offset: Number,
    k: Number,
  };

  /** Return the options of a query that an element has as attributes. An empty one is left out. */
  function readOptions(element, names) {
    const options = {};
    for (const name of names) {
      const text = element.getAttribute(name)?.trim();
      if (text) options[name] = OPTIONS[name](text);
    }
    return options;
  }

  /** Return the template of a list that has none: its heading, and each title as a link. */
  async function plainTemplate(list) {
    const { fields } = await request("fields");
    const placeholder = (role, otherwise) => {
      const field = fields.find((field) => field.role === role);
      return `{${field?.name ?? otherwise}}`;
    };
    const href = list.getAttribute("link") ?? placeholder("link", "url");
    const link = build("a", { href }, placeholder("title", "id"));
    const template = build("template", {});
    if (list.hasAttribute("heading")) {
      template.content.append(build("h2", {}, list.getAttribute("heading")));
    }
    template.content.append(build("ul", {}, build("li", { "data-each": "" }, link)));
    return template;
  }

  class List extends HTMLElement {
    static observedAttributes = ["kind", ...Object.keys(OPTIONS)];
    // Counts the loads, so that only the latest is shown.
    #loads = 0;
    #shown = [];
    #listId = null;

    constructor() {
      super();
      this.addEventListener("click", this.#trackClick, true);
      this.addEventListener("auxclick", this.#trackClick, true);
    }

    connectedCallback() {
      this.load();
    }

    attributeChangedCallback(_name, before, after) {
      if (before !== after) this.load();
    }

    /** Ask for the list again. Changes that are made together cost one request. */
    async load() {
      const load = ++this.#loads;
      await null;
      if (load !== this.#loads || !this.isConnected) return;
      this.dataset.state = "loading";
      try {
        const kind = this.getAttribute("kind") ?? "recommend";
        const query = readOptions(this, Object.keys(OPTIONS));
        const ask = (token) => request(kind, { ...query, token });
        const template = this.querySelector(":scope > template") ?? plainTemplate(this);
        const loaded = await Promise.all([withToken(ask), template]);
        if (load === this.#loads) this.#show(...loaded);
      } catch (problem) {
        warn(problem);
        if (load === this.#loads) this.#replace("failed", []);
      }
    }

    #show(answer, template) {
      this.#listId = answer.list_id;
      if (answer.results.length > 0) {
        this.#replace("shown", [...render(template, answer).childNodes]);
      } else {
        this.#replace("empty", []);
      }
      this.dispatchEvent(new CustomEvent("suchlike:results", { bubbles: true, detail: answer }));
    }

    #replace(state, nodes) {
      for (const node of this.#shown) node.remove();
      this.#shown = nodes;
      this.append(...nodes);
      this.dataset.state = state;
    }

    #trackClick(event) {
      // The middle button opens a link too, but the right one only opens a menu.
      if (event.button > 1 || !event.target.closest("a, button")) return;
      const entry = event.composedPath().find((node) => resultOf.has(node));
      if (entry) track("click", resultOf.get(entry).id, { list_id: this.#listId ?? undefined });
    }
  }

  // ---- <suchlike-search> ----

  let searchBoxes = 0;

  /** Adds suggestions to the page's own search form, as a WAI-ARIA combobox. */
  class SearchBox extends HTMLElement {
    #input;
    #listbox = build("ul", { role: "listbox", id: `suchlike-suggestions-${++searchBoxes}` });
    #status = build("span", { role: "status" });
    // Each option's element, its text, and the address that it leads to or null.
    #options = [];
    #active = -1;
    // Counts the texts that were typed, so that only the answer to the latest is shown.
    #texts = 0;

    connectedCallback() {
      if (this.#input) return;
      this.#input = this.querySelector("input[type=search], input[type=text], input:not([type])");
      if (!this.#input) return warn(new Error("<suchlike-search> needs a text input inside it."));
      this.#listbox.setAttribute("aria-label", this.getAttribute("label") ?? "Suggestions");
      this.append(this.#listbox, this.#status);
      this.#input.setAttribute("role", "combobox");
      this.#input.setAttribute("autocomplete", "off");
      this.#input.setAttribute("aria-autocomplete", "list");
      this.#input.setAttribute("aria-controls", this.#listbox.id);
      this.#input.addEventListener("input", () => this.#suggest());
      this.#input.addEventListener("keydown", (event) => this.#press(event));
      this.#input.addEventListener("blur", () => this.#close());
      // Otherwise the input would lose the focus, and close the list before the click arrives.
      this.#listbox.addEventListener("mousedown", (event) => event.preventDefault());
      this.#close();
    }

    async #suggest() {
      const q = this.#input.value;
      if (!q.trim()) return this.#close();
      const text = ++this.#texts;
      // Enter must now search for what is typed, and not take an option of the earlier text.
      this.#activate(-1);
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      if (text !== this.#texts) return;
      try {
        const query = { k: SUGGESTED_ITEMS, ...readOptions(this, ["k", "filter", "fields"]), q };
        const { suggestions, values } = await request("suggest", query);
        if (text !== this.#texts) return;
        const items = suggestions.map((suggestion) => this.#itemOption(suggestion));
        this.#open([...items, ...values.map((value) => this.#valueOption(value))]);
      } catch (problem) {
        warn(problem);
        if (text === this.#texts) this.#close();
      }
    }

    #itemOption(suggestion) {
      const values = itemValues(suggestion);
      const template = this.querySelector(":scope > template");
      const content = template ? render(template, values) : suggestion.title;
      const address = fillAddress(this.getAttribute("link") ?? "", values);
      const element = build("li", {}, content);
      return { element, text: suggestion.title, address, item: suggestion.id };
    }

    #valueOption(value) {
      const address = fillAddress(this.getAttribute("value-link") ?? "", value);
      const element = build("li", { "data-field": value.field }, value.value);
      return { element, text: value.value, address };
    }

    #open(options) {
      this.#options = options;
      options.forEach((option, position) => {
        option.element.id = `${this.#listbox.id}-${position}`;
        option.element.setAttribute("role", "option");
        option.element.addEventListener("click", () => this.#choose(option));
      });
      this.#listbox.replaceChildren(...options.map((option) => option.element));
      this.#listbox.hidden = options.length === 0;
      this.#input.setAttribute("aria-expanded", options.length > 0);
      const label = this.#listbox.getAttribute("aria-label");
      this.#status.textContent = options.length > 0 ? `${label}: ${options.length}` : "";
      this.#activate(-1);
    }

    #close() {
      // An answer that is still on its way must not open the list again.
      this.#texts += 1;
      this.#open([]);
    }

    /** Highlight the option at a position. At -1 there is none, and Enter submits the form. */
    #activate(active) {
      this.#active = active;
      this.#options.forEach(({ element }, position) => {
        element.setAttribute("aria-selected", position === active);
      });
      const element = this.#options[active]?.element;
      if (element) {
        this.#input.setAttribute("aria-activedescendant", element.id);
        element.scrollIntoView({ block: "nearest" });
      } else {
        this.#input.removeAttribute("aria-activedescendant");
      }
    }

    #press(event) {
      // While an input method composes a word, the arrows and Enter belong to it.
      if (event.isComposing) return;
      const last = this.#options.length - 1;
      if (last < 0) {
        if (event.key === "ArrowDown") this.#suggest();
        if (event.key === "Escape") this.#close();
        return;
      }
      const active = this.#active;
      if (event.key === "ArrowDown") this.#activate(active === last ? -1 : active + 1);
      else if (event.key === "ArrowUp") this.#activate(active === -1 ? last : active - 1);
      else if (event.key === "Escape") this.#close();
      else if (event.key === "Enter" && active >= 0) this.#choose(this.#options[active]);
      else return;
      event.preventDefault();
    }

    #choose({ text, address, item }) {
      this.#close();
      if (item) track("click", item);
      if (address) {
        location.assign(address);
      } else {
        this.#input.value = text;
        this.#input.form?.requestSubmit();
      }
    }
  }

  // ---- Starting ----

  // Just enough to work on a bare page. Inside :where(), any rule of the page's own wins.
  const STYLES = `
    :where(suchlike-list:not([hidden])) { display: contents }
    :where(suchlike-search:not([hidden])) { display: block; position: relative }
    :where(suchlike-search > [role=listbox]) {
      position: absolute; z-index: 1000; margin: 0; padding: 0; list-style: none;
      background: Canvas; color: CanvasText; border: 1px solid GrayText;
    }
    :where(suchlike-search [role=option]) { padding: 0.4em 0.6em; cursor: pointer }
    :where(suchlike-search [aria-selected=true]) { background: Highlight; color: HighlightText }
    :where(suchlike-search > [role=status]) {
      position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%);
    }`;

  const COMMANDS = {
    consent(given) {
      consented = given === true;
      if (!consented) setVisitor(null);
    },
    // By now the backend has merged the visitor into the customer, which ends the visitor's token.
    login(token) {
      customerToken = token || null;
      if (customerToken) setVisitor(null);
    },
    logout() {
      customerToken = null;
      setVisitor(null);
    },
    track,
  };

  /** Return a value that changes whenever the lists would be asked for in another's name. */
  function identity() {
    return consented && (customerToken ?? true);
  }

  function run([name, ...values]) {
    if (Object.hasOwn(COMMANDS, name)) COMMANDS[name](...values);
    else warn(new Error(`There is no command "${name}". Use ${Object.keys(COMMANDS).join(", ")}.`));
  }

  /** Bring the page up to date with who is browsing. */
  function refresh() {
    for (const list of document.querySelectorAll("suchlike-list")) list.load();
    trackViews();
    // A form may need the visitor's token on a page that has no list.
    currentToken();
  }

  function start() {
    if ("adoptedStyleSheets" in document) {
      // Unlike a <style> element, this needs no exception in a Content-Security-Policy.
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLES);
      document.adoptedStyleSheets = [sheet, ...document.adoptedStyleSheets];
    }
    COMMANDS.login(settings.token);
    queue.splice(0).forEach(run);
    queue.push = (...commands) => {
      const before = identity();
      commands.forEach(run);
      if (identity() !== before) refresh();
    };
    customElements.define("suchlike-list", List);
    customElements.define("suchlike-search", SearchBox);
    watchForms();
    refresh();
  }

  // An element with the id "suchlike" is a property of the window too.
  const queue = Array.isArray(window.suchlike) ? window.suchlike : [];
  queue.loaded = true;
  window.suchlike = queue;
  // Waiting lets the page's own scripts give consent first, so that each list is asked for once.
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
