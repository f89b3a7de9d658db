"use strict";

// A form's large file goes straight to the store, in parts. Sent again after a failure, it goes on where it stopped.
const HELD_ABOVE = 8 * 2 ** 20;
const tries = new WeakMap();

function putPart(address, part, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onloadend = () => (request.status === 200 ? resolve : reject)();
    request.open("PUT", address);
    request.send(part);
  });
}

// Gives the header that names the file, or nothing if it is to go with its form.
async function hold(form, content, onProgress) {
  const uploads = form.querySelector(".sending").dataset.uploads;
  const input = [...form.querySelectorAll("input[type=file]")].find(({ files }) => files.length === 1 && files[0].size > HELD_ABOVE);
  if (!uploads || !input) return null;
  const [file] = input.files;
  if (!tries.has(file)) {
    const random = Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0"));
    tries.set(file, { key: random.join("").padStart(64, "0"), hasBegun: false });
  }
  const attempt = tries.get(file), { key } = attempt, csrfmiddlewaretoken = content.get("csrfmiddlewaretoken");
  const ask = (fields) => fetch(`${uploads}${key}/`, { method: "POST", redirect: "manual", body: new URLSearchParams({ csrfmiddlewaretoken, ...fields }) });
  try {
    for (let before = -1; ;) {
      const { received, part_size, part_urls } = await (await ask({ size: file.size })).json();
      if (received === file.size) break;
      if (!part_urls?.length || received <= before) throw new Error("The store takes no more.");
      let sent = before = received;
      const linked = Date.now();
      for (const address of part_urls) {
        await putPart(address, file.slice(sent, sent + part_size), (loaded) => onProgress({ loaded: sent + loaded, total: file.size }));
        sent += part_size;
        attempt.hasBegun = true;
        if (Date.now() - linked > 5 * 60_000) break; // before the links run out
      }
    }
  } catch (error) {
    if (attempt.hasBegun) throw error;
    await ask({}); // The store is out of reach, or the site has a reason that it will give to the form.
    return null;
  }
  content.delete(input.name);
  return new URLSearchParams({ field: input.name, key, name: file.name }).toString();
}
