/** `npm run pictures`: redraws the golden pictures, which the tests compare with, and the pictures in the docs. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PNG } from "pngjs";
import { drawPictures, GOLDEN, ROOT } from "./scenes.ts";

const pictures = drawPictures();
rmSync(join(ROOT, GOLDEN), { recursive: true, force: true });
for (const [path, picture] of pictures) {
  mkdirSync(dirname(join(ROOT, path)), { recursive: true });
  const colorType = path.startsWith(GOLDEN) ? 2 : 6;
  writeFileSync(join(ROOT, path), PNG.sync.write(picture, { colorType, filterType: 0, deflateStrategy: 0 }));
}
console.log(`Drew ${pictures.size} pictures. Open each one that \`git status\` lists before you commit it.`);
