// The host of a report in a file: the state lives in the browser's storage, and in copies that the reader saves.
{
  const [data, carried] = ["data", "state"].map((id) => JSON.parse(document.getElementById(id).textContent));
  const key = `skyclust ${document.getElementById("state").dataset.key}`;
  // A sandboxed frame or a private window has no storage, and the page works without it.
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  mount(document.getElementById("root"), data, {
    state: withStorage((storage) => JSON.parse(storage.getItem(key))) ?? carried,
    onChange: (state) => withStorage((storage) => storage.setItem(key, JSON.stringify(lasting(state)))),
    saveCopy(state) {
      const copy = document.documentElement.cloneNode(true), slot = copy.querySelector("#state");
      copy.querySelector("#root").replaceChildren();
      slot.textContent = JSON.stringify(lasting(state)).replaceAll("<", "\\u003c");
      // With a key of its own, a copy opens with its names even where the original has others.
      slot.dataset.key = `${slot.dataset.key.split(" ")[0]} ${Date.now()}`;
      download("report-copy.html", "text/html", ["<!DOCTYPE html>\n", copy.outerHTML]);
    },
  });
}
