// The page follows the system's theme until the reader picks the other.

function startTheme(toggle) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const other = () =>
    (dataset.theme ? dataset.theme === "dark" : system.matches) ? "light" : "dark";
  const relabel = () => (toggle.title = toggle.ariaLabel = `Use the ${other()} theme`);
  toggle.addEventListener("click", () => {
    dataset.theme = other();
    relabel();
  });
  system.addEventListener("change", relabel);
  relabel();
}
