// On the page that has a sentence lab, load its scripts in order.
(() => {
  const here = document.currentScript.src;
  document.addEventListener("DOMContentLoaded", () => {
    for (const name of document.querySelector(".sentence-lab") ? ["facts", "twins", "card", "form"] : []) {
      const src = new URL(`lab/${name}.js`, here);
      document.head.append(Object.assign(document.createElement("script"), { src, async: false }));
    }
  });
})();
