// Checks an exercise's numbers on the static page, against the key that ucerf_book.practice wrote.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".self-check")) return;
  event.preventDefault();
  const { right, mistakes, nudge, tolerance } = JSON.parse(form.dataset.key);
  const number = (text) => {
    const plain = text.trim().replace("−", "-").replace(/^([1-9]\d{0,2}),(\d{3})$/, tolerance >= 1 ? "$1$2" : "$&").replace(",", ".");
    const [above, below = 1] = plain.replace(/%$/, "/100").split("/").map((part) => (part.trim() ? Number(part) : NaN));
    return above / below;
  };
  const given = [...form.querySelectorAll("input")].map((input) => number(input.value));
  const fits = (values) => values.every((value, n) => value === null || Math.abs(given[n] - value) <= tolerance);
  const hint = given.some(Number.isNaN) ? "Type a number in each box." : (mistakes.find(([, values]) => fits(values))?.[0] ?? nudge);
  form.querySelector("output").textContent = fits(right) ? "Right." : `Not yet. ${hint}`;
});
