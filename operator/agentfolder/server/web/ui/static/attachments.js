// Files: those of a draft, which are held in base64, and those that the server has stored.

import { randomId } from "./api.js";
import { pathOf } from "./conversation.js";
import { icon } from "./dom.js";

const IMAGE = /^image\/(png|jpeg|gif|webp)$/;
const SHRUNK_PIXELS = 2000;

export function sizeText(bytes) {
  if (bytes < 1024) return `${bytes} bytes`;
  const [size, unit] = bytes < 1024 ** 2 ? [bytes / 1024, "KiB"] : [bytes / 1024 ** 2, "MiB"];
  return `${Number(size.toFixed(1))} ${unit}`;
}

// Reads the chosen files that fit beside those already attached, and says why others do not.
export async function readFiles(chosen, attached, maxBytes) {
  const files = [];
  const problems = [];
  let room = attached.reduce((rest, file) => rest - file.size, maxBytes);
  for (const [index, given] of chosen.entries()) {
    const share = room / (chosen.length - index);
    const file =
      given.size > share && given.type.startsWith("image/") ? await shrunk(given) : given;
    if (file.size > room) {
      problems.push(
        `${given.name} does not fit: a message may carry ${sizeText(maxBytes)} of files.`,
      );
      continue;
    }
    try {
      files.push({
        id: randomId(),
        name: file.name,
        type: file.type,
        size: file.size,
        data: await base64(file),
      });
      room -= file.size;
    } catch {
      problems.push(`${given.name} cannot be read.`);
    }
  }
  return { files, problems };
}

// A smaller JPEG of a photo, or the file itself if the browser cannot make one.
async function shrunk(file) {
  try {
    const image = await createImageBitmap(file);
    const scale = Math.min(1, SHRUNK_PIXELS / Math.max(image.width, image.height));
    const canvas = new OffscreenCanvas(
      Math.ceil(image.width * scale),
      Math.ceil(image.height * scale),
    );
    const context = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0, canvas.width, canvas.height);
    const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
    return jpeg.size < file.size
      ? new File([jpeg], file.name.replace(/(\.\w+)?$/, ".jpg"), jpeg)
      : file;
  } catch {
    return file;
  }
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject });
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.readAsDataURL(new Blob([file]));
  });
}

const thumbnails = new WeakMap();

export function chip(file, onclick) {
  if (!thumbnails.has(file)) {
    const isImage = IMAGE.test(file.type);
    thumbnails.set(
      file,
      isImage ? ["img", { src: `data:${file.type};base64,${file.data}`, alt: "" }] : icon("file"),
    );
  }
  const remove = [
    "button",
    { type: "button", class: "quiet", "aria-label": `Remove ${file.name}`, onclick },
    icon("cross"),
  ];
  return [
    "li",
    { key: file.id, class: "file" },
    thumbnails.get(file),
    ["span", {}, file.name],
    remove,
  ];
}

// A file needs the token, so the page fetches it, and shows it from an address of its own.
export class StoredFiles {
  onLoaded = () => {};
  #api;
  #onProblem;
  #addresses = new Map();

  constructor(api, onProblem) {
    this.#api = api;
    this.#onProblem = onProblem;
    api.signal.addEventListener("abort", () => this.release());
  }

  release() {
    for (const address of this.#addresses.values()) URL.revokeObjectURL(address);
    this.#addresses.clear();
  }

  item(runId, file) {
    const path = `${pathOf(runId)}/files/${encodeURIComponent(file.id)}`;
    const src = IMAGE.test(file.media_type) && this.#thumbnail(path);
    const onclick = () =>
      this.#download(path, file.name).catch((error) => this.#onProblem(error.message));
    const content = src
      ? [["img", { src, alt: file.name }]]
      : [icon("file"), ["span", {}, file.name]];
    const title = `Download ${file.name} (${sizeText(file.size)})`;
    return ["li", {}, ["button", { class: src ? "picture" : "file", title, onclick }, ...content]];
  }

  // Empty until it has loaded. One that fails to load keeps its name.
  #thumbnail(path) {
    if (!this.#addresses.has(path)) {
      this.#addresses.set(path, "");
      const show = (blob) => {
        if (this.#addresses.get(path) !== "") return;
        this.#addresses.set(path, URL.createObjectURL(blob));
        this.onLoaded();
      };
      this.#api.blob(path).then(show, () => {});
    }
    return this.#addresses.get(path);
  }

  async #download(path, name) {
    if (!this.#addresses.get(path))
      this.#addresses.set(path, URL.createObjectURL(await this.#api.blob(path)));
    Object.assign(document.createElement("a"), {
      href: this.#addresses.get(path),
      download: name,
    }).click();
  }
}
