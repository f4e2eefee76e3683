// Each edit of a level, from the first tap to the request. All take the Editor.

import { ask, toast } from "./dialogs.js";
import { $, el } from "./dom.js";
import { path } from "./layers.js";
import { boundsOf } from "./levels.js";
import { levelName } from "./words.js";

const MOST_UPLOAD_BYTES = 64e6;
const ROOM_NAME = { label: "Name", required: true, maxlength: 200 };

export function addLevel(editor) {
  const { building, floor } = editor.level;
  return ask({
    title: "Add a floor",
    fields: {
      floor: { label: "Floor number", type: "number", required: true, value: (floor ?? -1) + 1 },
      building: { label: "Building, if there are several", value: building, maxlength: 200 },
    },
    action: "Add",
    submit: ({ building, floor }) =>
      editor.save("POST", "level", {}, { building: building || null, floor: Number(floor) }),
  });
}

export function removeLevel(editor) {
  return ask({
    title: `Remove ${levelName(editor.level)}?`,
    text: "Its plan, rooms and pins are removed. Its scans are kept.",
    action: "Remove",
    danger: true,
    submit: () => editor.save("DELETE", "level"),
  });
}

export function upload(editor) {
  const kinds = "image/png,image/jpeg,.pdf,.pgm,.yaml,.yml";
  const input = el("input.chooser", { type: "file", multiple: true, accept: kinds, hidden: true });
  $(".chooser")?.remove();
  document.body.append(input); // Safari may forget an input that is not in the page
  input.onchange = () => send(editor, [...input.files]);
  input.click();
}

async function send(editor, files) {
  const description = files.find((file) => /\.ya?ml$/i.test(file.name));
  const pictures = files.filter((file) => file !== description);
  if (pictures.length !== 1) throw new Error("Choose one picture, and its YAML too for a ROS map.");
  const [picture] = pictures;
  if (picture.size > MOST_UPLOAD_BYTES)
    throw new Error("That file is over 64 MB. Save it smaller.");
  const ros = await description?.text();
  const contents = editor.viewer.contents();
  const over = contents.length ? JSON.stringify(boundsOf(contents)) : null;
  const submit = ({ page }) => editor.save("POST", "level/plan", picture, { ros, page, over });
  if (/\.pdf$/i.test(picture.name)) {
    const page = { label: "Page", type: "number", min: 1, value: 1, required: true };
    const question = { title: "Which page is the plan on?", fields: { page }, action: "Upload" };
    await ask({ ...question, submit });
  } else {
    const uploading = toast("Uploading…");
    await submit({});
    uploading.remove();
  }
}

export async function measure(editor) {
  const prompts = ["Tap one end of a long wall, or of any length you know.", "Tap its other end."];
  const ends = await editor.mark({ prompt: (taps) => prompts[taps], most: 2 });
  if (!ends) return;
  const { scans } = editor.level;
  // Rooms drawn on a wrongly scaled plan follow it, unless scans already rely on where they are.
  const with_rooms = !scans;
  await ask({
    title: "How long is that?",
    text: scans > 0 && "Only the picture changes size. Scans and rooms keep their positions.",
    fields: { metres: { label: "Metres", type: "number", step: "any", min: 0.01, required: true } },
    action: "Set the scale",
    submit: ({ metres }) =>
      editor.save("POST", "level/length", { ends, metres: Number(metres), with_rooms }),
  });
}

export async function lineUp(editor) {
  const prompts = [
    "Tap a corner in the picture.",
    "Tap where it belongs among the rooms and scans.",
    "Done slides the picture. To turn and scale it too, tap a distant corner.",
    "Tap where that one belongs.",
  ];
  const pairsOf = (points) => [points.slice(0, 2), points.slice(2)].filter((pair) => pair.length);
  const points = await editor.mark({
    prompt: (taps) => prompts[taps],
    most: 4,
    enough: (taps) => taps === 2,
    draw: (tapped) => pairsOf(tapped).map((pair) => path(pair)),
  });
  if (points) await editor.save("POST", "level/line-up", pairsOf(points));
}

export const accept = (editor) => editor.save("POST", "level/line-up", []);

function outlineOf(points) {
  if (points.length !== 2) return points;
  const [[x0, y0], [x1, y1]] = points;
  return [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ];
}

export async function drawRoom(editor) {
  const prompts = [
    "Tap a corner of the room.",
    "Tap the opposite corner for a rectangle, or go round corner by corner.",
  ];
  const points = await editor.mark({
    prompt: (taps) => prompts[taps] ?? "Tap Done, or tap the next corner.",
    enough: (taps) => taps >= 2,
    snap: true,
    draw: (tapped) => [path(outlineOf(tapped), { closed: true })],
  });
  if (!points) return;
  await ask({
    title: "Name the room",
    fields: { name: ROOM_NAME },
    action: "Save",
    submit: ({ name }) => editor.save("POST", "level/room", { name, outline: outlineOf(points) }),
  });
}

export function changeRoom(editor, { name }) {
  return ask({
    title: "Room",
    fields: { to: { ...ROOM_NAME, value: name } },
    action: "Rename",
    submit: ({ to }) => editor.save("PATCH", "level/room", { name, to }),
    other: ["Delete", () => editor.save("PATCH", "level/room", { name })],
  });
}

/** "51.5007, -0.1246" or "51.5007° N, 0.1246° W", as web maps copy them. */
function parseCoordinates(text) {
  const degrees = String.raw`([-+]?\d+(?:\.\d+)?)\s*°?\s*`;
  const form = new RegExp(`^\\(?${degrees}([NS])?[,;\\s]+${degrees}([EW])?\\)?$`);
  const match = form.exec(text.toUpperCase().replaceAll("−", "-"));
  if (!match) throw new Error("Give latitude and longitude in degrees, like 51.50073, -0.12463.");
  const [, latitude, northing, longitude, easting] = match;
  return {
    latitude: northing === "S" ? -latitude : Number(latitude),
    longitude: easting === "W" ? -longitude : Number(longitude),
  };
}

export async function pin(editor) {
  const prompts = ["Tap a corner that you can find on a web map.", "Tap another, far from it."];
  const points = await editor.mark({ prompt: (taps) => prompts[taps], most: 2 });
  if (!points) return;
  const field = (label) => ({ label, required: true, placeholder: "51.50073, -0.12463" });
  const pins = (...typed) => points.map(([x, y], i) => ({ x, y, ...parseCoordinates(typed[i]) }));
  await ask({
    title: "Latitude and longitude",
    fields: { first: field("First point"), second: field("Second point") },
    action: "Pin",
    submit: ({ first, second }) => editor.save("POST", "level/pins", pins(first, second)),
    other: editor.level.pins.length > 0 && ["Unpin", () => editor.save("POST", "level/pins", [])],
  });
}
