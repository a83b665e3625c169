// The host of `skyclust app`: requests go to the server that sent this page.
{
  const GONE = "skyclust is not answering. Your work is kept: start `skyclust app` again, and open the address that it prints.";
  const post = (path, body, onStart) => new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
    request.onloadend = async () => {
      const type = request.getResponseHeader("Content-Type");
      if (type === "application/json") resolve(JSON.parse(await request.response.text()));
      else resolve(type === "application/octet-stream" ? { file: request.response } : { error: GONE });
    };
    request.onabort = () => resolve({ error: "The upload was stopped.", isCancelled: true });
    request.open("POST", `${path}token=${new URLSearchParams(location.search).get("token")}`);
    onStart?.(request);
    request.send(body);
  });
  const live = new Live(document.getElementById("root"), {
    ask: (request) => post("/ask?", JSON.stringify(request)),
    upload: (file, isForResult, signal) => post(`/upload?${new URLSearchParams({ name: file.name })}${isForResult ? "&for-result" : ""}&`, file, (request) => {
      // Once the file is there, the server has to stop, and says so itself.
      const abort = () => request.abort();
      signal.addEventListener("abort", abort);
      request.upload.onload = () => signal.removeEventListener("abort", abort);
    }),
    onView: ({ work }) => (document.title = work ? `${work.name} · skyclust` : "skyclust"),
  });
  live.watchKeys(document);
}
