/**
 * @param {import('@napi-rs/canvas').Canvas} canvas
 * @param {number} index
 * @returns {void}
 */
export function drawChart(canvas, index) {
  const { width, height } = canvas;
  const pen = canvas.getContext('2d');
  pen.fillStyle = 'navy';
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = 'gold';
  for (let bar = 0; bar < width / 20; bar++)
    pen.fillRect(bar * 20, height / 2, 12, 0.4 * height * Math.sin(bar + index));
}
