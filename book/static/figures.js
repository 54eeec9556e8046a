// Draws each <figure class="chart"> from the Vega-Lite specification inside it.
// Lines and text take the page's own colour, so a change of theme needs no redraw.
(() => {
  const here = document.currentScript.src;
  const inSlides = "Reveal" in window;
  const ink = "currentColor";
  const grid = "rgba(128, 128, 128, 0.25)";
  const config = {
    background: null,
    font: "system-ui, sans-serif",
    text: { color: ink },
    axis: { labelColor: ink, titleColor: ink, domainColor: "#888", gridColor: grid },
    legend: { labelColor: ink, titleColor: ink },
  };

  async function draw(figure) {
    const spec = JSON.parse(figure.querySelector("script").textContent);
    delete spec.$schema; // Altair's may be a patch release ahead of the library
    const options = { config, renderer: "svg", actions: false, mode: "vega-lite" };
    const drawing = figure.querySelector(".drawing");
    if (inSlides) {
      spec.width = 700; // a hidden slide has no width; the drawing is scaled to fit
      if (spec.height.step === 22) spec.height.step = 15; // a list of models can be long
    }
    const { view } = await vegaEmbed(drawing, spec, options);
    // Vega follows the window, but the column also changes when a sidebar opens or closes.
    if (!inSlides) new ResizeObserver(() => view.width(drawing.clientWidth).runAsync()).observe(drawing);
    figure.classList.add("drawn");
  }

  document.addEventListener("DOMContentLoaded", () => {
    const figures = document.querySelectorAll("figure.chart");
    if (inSlides || !figures.length) return figures.forEach(draw);
    const libraries = document.createElement("script");
    libraries.src = new URL("vendor/charts.js", here);
    libraries.onload = () => figures.forEach(draw);
    document.head.append(libraries);
  });
})();
