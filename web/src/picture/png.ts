/** Safari on a phone refuses a canvas of more pixels, and other browsers one with a longer side. */
const mostPixels = 16_000_000;
const longestSide = 16_000;

/** Paints the image at twice its size, for sharp screens, or as large as a canvas can be. */
export async function pngOf(image: HTMLImageElement): Promise<Blob> {
  await image.decode();
  const { naturalWidth: width, naturalHeight: height } = image;
  const scale = Math.min(2, longestSide / height, Math.sqrt(mostPixels / (width * height)));
  const canvas = document.createElement("canvas");
  canvas.width = Math.floor(width * scale);
  canvas.height = Math.floor(height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve, "image/png"));
  if (!png) throw new Error("This browser could not make a PNG. Download the SVG instead.");
  return png;
}

/** Says whether it worked. Safari takes only a promise that is handed over during the click. */
export async function copyPNG(png: Promise<Blob>): Promise<boolean> {
  try {
    await navigator.clipboard.write([new ClipboardItem({ "image/png": png })]);
    return true;
  } catch {
    return false;
  }
}
