import type { Language } from "../language.ts";
import { chinese } from "./chinese.ts";
import { english } from "./english.ts";
import { french } from "./french.ts";
import { german } from "./german.ts";
import { italian } from "./italian.ts";
import { japanese } from "./japanese.ts";
import { korean } from "./korean.ts";
import { polish } from "./polish.ts";
import { portuguese } from "./portuguese.ts";
import { russian } from "./russian.ts";
import { spanish } from "./spanish.ts";

export const LANGUAGES: Language[] = [
  english,
  spanish,
  portuguese,
  french,
  german,
  italian,
  russian,
  chinese,
  japanese,
  korean,
  polish,
];
