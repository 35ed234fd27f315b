// Shows the actions for several incidents once one is ticked.
const bar = document.getElementById("bulk");

function update() {
  const ticked = document.querySelectorAll("input[name=id]:checked").length;
  bar?.querySelector("strong")?.replaceChildren(`${ticked} selected`);
  bar?.toggleAttribute("hidden", ticked === 0);
}

document.addEventListener("change", update);
update();
