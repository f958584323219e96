// The consent banner. The shop remembers the shopper's choice, and tells suchlike.js on every page.

// Commands wait in this array until suchlike.js arrives, and do no harm if it never does.
window.suchlike ??= [];

const YEAR_SECONDS = 365 * 24 * 3600;
const banner = document.getElementById("consent");
const choice = document.cookie.match(/(?:^|; )fernhollow-consent=(yes|no)/)?.[1];

banner.hidden = choice !== undefined;
suchlike.push(["consent", choice === "yes"]);

for (const button of banner.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    document.cookie = `fernhollow-consent=${button.value}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
    suchlike.push(["consent", button.value === "yes"]);
    banner.hidden = true;
  });
}

document.getElementById("privacy").addEventListener("click", () => {
  banner.hidden = false;
  banner.querySelector("button").focus();
});
