// The host of `result.widget()`: requests go to the kernel.
export default {
  render({ model, el }) {
    const waiting = new Map();
    const onAnswer = ({ id, isFile }, [bytes]) => {
      waiting.get(id)?.(isFile ? { file: new Blob([bytes]) } : JSON.parse(new TextDecoder().decode(bytes)));
      waiting.delete(id);
    };
    model.on("msg:custom", onAnswer);
    // Otherwise JupyterLab takes keys on a button or the map for its own shortcuts.
    fill(el, { "data-lm-suppress-shortcuts": "true" }).classList.add("skyclust-widget");
    new Live(el, {
      ask: (request) => new Promise((resolve) => {
        // Every view of the widget gets every answer.
        const id = crypto.getRandomValues(new Uint32Array(2)).join();
        waiting.set(id, resolve);
        model.send({ id, request });
      }),
    }).watchKeys(el);
    return () => model.off("msg:custom", onAnswer);
  },
};
