// Saves the files that the server packs into the page, so that none of them has a URL.
window.earmarkSave = async (name, packed) => {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const content = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest?.(".earmark button.save");
  if (button) window.earmarkSave(button.dataset.name, button.dataset.packed);
});

// A file that is too large is refused before it is sent, in words that stay on the page.
function refuseOversize(event) {
  const box = event.target.closest?.("#predictions, #ratings");
  const file = (event.dataTransfer ?? event.target).files?.[0];
  if (!box || !file) return;
  document.querySelector(".oversize")?.remove();
  const limit = window.gradio_config.max_file_size;
  if (!limit || file.size <= limit) return;
  event.preventDefault();
  event.stopPropagation();
  const words = Object.assign(document.createElement("p"), { className: "warning refusal", role: "alert" });
  words.textContent =
    `${file.name} has ${Math.ceil(file.size / 1e6)} MB, and this page takes at most ${limit / 1e6} MB. ` +
    "Compress it, leave out any audio that is embedded in it, or install Earmark to score it on your own machine.";
  const notice = Object.assign(document.createElement("div"), { className: "earmark oversize" });
  notice.append(words);
  box.after(notice);
  event.target.value = "";
}
for (const kind of ["change", "drop"]) document.addEventListener(kind, refuseOversize, true);
