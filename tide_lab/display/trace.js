// A click on a figure opens the tool call that it came from, and marks the value. One listener serves the page.
window.tideFigures ??= (() => {
  const open = (event) => {
    const figure = event.target.closest?.("[data-figure]");
    if (!figure) return;
    const trace = figure.closest(".trace");
    const [id, number] = figure.dataset.figure.split(":");
    const call = trace.querySelector(`[data-call="${number}"]`);
    if (!call) return;
    trace.querySelectorAll(".found").forEach((node) => node.classList.remove("found"));
    const values = [...call.querySelectorAll(`[data-for~="${id}"]`)];
    call.open = true;
    for (const node of [figure, ...(values.length ? values : [call.firstElementChild])]) node.classList.add("found");
    (values[0] ?? call).scrollIntoView({ block: "nearest" });
  };
  document.addEventListener("click", open, true);
  return open;
})();
