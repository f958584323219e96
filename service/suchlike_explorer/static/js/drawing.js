// What a map draws on its canvas.

export function drawDots(pen, spots, radius, round) {
  for (const [x, y] of spots) {
    if (round) circle(pen, x, y, radius).fill();
    else pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  }
}

export function drawRings(pen, spots, radius) {
  pen.lineWidth = radius / 3;
  for (const [x, y] of spots) circle(pen, x, y, radius).stroke();
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  return pen;
}

export function drawMarks(pen, [picked, ...neighbours], { ink, paper, accent }) {
  if (!picked) return;
  Object.assign(pen, { strokeStyle: ink, lineWidth: 1, globalAlpha: 0.35 });
  for (const spot of neighbours) pen.stroke(new Path2D(`M${picked} L${spot}`));
  Object.assign(pen, { strokeStyle: paper, fillStyle: ink, lineWidth: 1.5, globalAlpha: 1 });
  for (const spot of neighbours) {
    circle(pen, ...spot, 4.5).fill();
    pen.stroke();
  }
  pen.fillStyle = accent;
  circle(pen, ...picked, 8).fill();
  pen.stroke();
}

/** Each label goes in the first free place beside its point, or is left out. None covers another's point. */
export function drawLabels(pen, labels, width, { ink, paper }) {
  Object.assign(pen, {
    font: `600 12px ${getComputedStyle(pen.canvas).fontFamily}`,
    textBaseline: "middle",
    lineJoin: "round",
  });
  Object.assign(pen, { fillStyle: ink, globalAlpha: 1 });
  const taken = labels.map(([, x, y]) => [x - 4, y, 8]);
  for (const [title, x, y] of labels) {
    const text = title.length > 30 ? `${title.slice(0, 28)}…` : title;
    const length = pen.measureText(text).width;
    const places = [0, -14, 14].flatMap((down) => [
      [x + 11, y + down],
      [x - 11 - length, y + down],
    ]);
    const clashes = (left, top) =>
      taken.some(([l, t, w]) => Math.abs(t - top) < 13 && left < l + w && l < left + length);
    const place = places.find(([left, top]) => left > 0 && left + length < width && !clashes(left, top));
    if (!place) continue;
    taken.push([...place, length + 6]);
    Object.assign(pen, { strokeStyle: paper, lineWidth: 4 }).strokeText(text, ...place);
    pen.fillText(text, ...place);
    Object.assign(circle(pen, x, y, 4.5), { strokeStyle: ink, lineWidth: 1.25 }).stroke();
  }
}
