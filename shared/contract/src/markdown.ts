// Agents write Markdown, and phones, displays and terminals show plain text.
import { Lexer, type MarkedToken, type Token } from "marked";

/**
 * Marks that only Markdown has. A text with none of them is left alone: its stars and underscores may be a shell's
 * pattern or a file's name, and a list reads well as it is.
 */
const SURELY_MARKDOWN = /\*\*|`|~~|\]\(|^#{1,6} |^ *\|? *:?-{3,}:? *\|/m;

/** What stands before and after emphasis in prose, and not around the stars or underscores in a path. */
const BEFORE_EMPHASIS = /(?:^|[\s([{"'*]|[^\0-~])$/u;
const AFTER_EMPHASIS = /^(?:[.,:;!?)\]}"'*]*(?:\s|$)|[^\0-~])/u;

/** Brackets or backticks that follow this are code, as in `handlers[name](event)`. */
const WITHIN_A_WORD = /[\w/=-]$/;

/** Such as `__init__`, `_build_`, `~/a ~` or `*.log*`, and a folder between stars. */
const LOOKS_LIKE_CODE = /^(?:__|_\S+_$|~[^~]|\*[./])|\/\*+$/;

/** A starred word that follows a command or an option on its line is a shell's pattern. */
const AFTER_A_COMMAND = /(?:\s--?[a-z]|\b(?:rm|ls|mv|cp|grep|delete|remove) $).*$/i;

function inline(tokens: Token[]): string {
  return (tokens as MarkedToken[])
    .map((token, index) => {
      const [before, after] = [tokens[index - 1]?.raw ?? "", tokens[index + 1]?.raw ?? ""];
      if (token.type !== "br" && WITHIN_A_WORD.test(before)) return token.raw;
      if (token.type === "codespan") return token.text;
      if (token.type === "br") return "\n";
      if (token.type === "image") return token.text;
      if (token.type === "link") {
        const words = inline(token.tokens);
        return /^https?:/.test(token.href) && !token.href.endsWith(words) ? `${words} (${token.href})` : words;
      }
      if (token.type !== "strong" && token.type !== "em" && token.type !== "del") return token.raw;
      const isCode = LOOKS_LIKE_CODE.test(token.raw) || (token.type === "em" && AFTER_A_COMMAND.test(before));
      return BEFORE_EMPHASIS.test(before) && AFTER_EMPHASIS.test(after) && !isCode ? inline(token.tokens) : token.raw;
    })
    .join("");
}

function linesOf(token: MarkedToken): string[] {
  switch (token.type) {
    case "heading":
    case "paragraph":
    case "text":
      return [token.tokens ? inline(token.tokens) : token.raw];
    case "code":
      return [token.text];
    case "blockquote":
      return [blocks(token.tokens)];
    case "list":
      return token.items.map(({ raw, tokens }) => {
        // A plus stays one, since the list may be a diff.
        const marker = /\S+/.exec(raw)?.[0].replace("*", "-");
        return `${marker} ${blocks(tokens)
          .replace(/^(\[.\]) *\n/, "$1 ")
          .replaceAll("\n", "\n  ")}`;
      });
    case "table":
      return [token.header, ...token.rows].map((cells) => cells.map(({ tokens }) => inline(tokens)).join(" | "));
    case "space":
    case "hr":
      return [];
    default:
      return [token.raw.trimEnd()];
  }
}

function blocks(tokens: Token[]): string {
  return (tokens as MarkedToken[]).flatMap(linesOf).join("\n");
}

/**
 * A session's message without its Markdown. Code keeps every character. A permission's message is a command, and stays
 * exactly as it is.
 */
export function withoutMarkdown(message: string, reason: string | null): string {
  if (reason === "permission" || !SURELY_MARKDOWN.test(message)) return message;
  return blocks(Lexer.lex(message)).trim() || message;
}
