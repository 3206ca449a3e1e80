history.scrollRestoration = "manual";
addEventListener("hashchange", arrive);
// A link leads to the top of its view; only Back and Forward return to where the reader was.
document.addEventListener("click", ({ target }) => scrolls.delete(target.closest("a")?.hash));
document.body.dataset.ready = "yes";
arrive();
