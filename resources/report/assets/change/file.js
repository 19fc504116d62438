// In a file, the address keeps the filter or the finding, so that it can be passed on.

addEventListener("hashchange", () => follow(location.hash));
// A link to the address that is already current raises no hashchange.
addEventListener("click", event => {
  if (event.target.closest("a")?.href === location.href) follow(location.hash);
});
applyFilter();
follow(location.hash);
