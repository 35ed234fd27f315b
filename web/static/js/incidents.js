// Shows the actions for several incidents once one is ticked.
const bar = document.getElementById("bulk");

function update() {
  const ticked = document.querySelectorAll("input[name=id]:checked").length;
  bar?.querySelector("strong")?.replaceChildren(`${ticked} selected`);
  bar?.toggleAttribute("hidden", ticked === 0);
}

document.getElementById("select-all")?.addEventListener("click", () => {
  for (const box of document.querySelectorAll("input[name=id]")) {
    if (box instanceof HTMLInputElement) box.checked = true;
  }
  update();
});

document.addEventListener("change", update);
update();
