// jsonc-parser's own `modify` reformats the lines around an edit and drops the comments beside what it removes, so the
// edits are placed here, from its syntax tree.
import { isDeepStrictEqual } from "node:util";
import { UserError } from "@agentbeacon/contract";
import {
  applyEdits,
  createScanner,
  type Edit,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { Table } from "../agents/installer.ts";
import { isTable } from "./our-settings.ts";

interface Layout {
  text: string;
  newline: string;
  step: string;
}

function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [fault] = errors;
  if (fault) {
    const line = text.slice(0, fault.offset).split(/\r\n?|\n/).length;
    const words = printParseErrorCode(fault.error).replace(/\B[A-Z]/g, " $&");
    throw new UserError(`line ${line} is not valid JSON (${words.toLowerCase()})`);
  }
  return tree;
}

/** As ordinary objects: the parser's have no prototype, and would equal nothing. */
function plain(node: Node): unknown {
  const children = node.children ?? [];
  if (node.type === "array") return children.map(plain);
  if (node.type !== "object") return node.value;
  return Object.fromEntries(children.map(({ children: [key, value] = [] }) => [key?.value, value && plain(value)]));
}

export function parseJsonc(text: string): Table {
  const tree = treeOf(text);
  const value = tree ? plain(tree) : {};
  if (!isTable(value)) throw new UserError("it must hold a JSON object");
  return value;
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function indentAt({ text }: Layout, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

function render({ newline, step }: Layout, value: unknown, indent: string): string {
  return JSON.stringify(value, null, step).replaceAll("\n", newline + indent);
}

function commaAfter({ text }: Layout, node: Node | undefined): number | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** A new last item, after any comments, and on the same line where the others share one. */
function append(layout: Layout, parent: Node, label: string, value: unknown): Edit[] {
  const { text, newline, step } = layout;
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  const offset = text.slice(0, close).trimEnd().length;
  const outer = indentAt(layout, parent.offset);
  const indent = last ? indentAt(layout, last.offset) : outer + step;
  const oneLine = !/[\r\n]/.test(text.slice(parent.offset, close));
  const item =
    last && oneLine ? ` ${label}${JSON.stringify(value)}` : newline + indent + label + render(layout, value, indent);
  if (!last) return [{ offset, length: 0, content: oneLine ? item + newline + outer : item }];
  if (commaAfter(layout, last) !== undefined) return [{ offset, length: 0, content: `${item},` }];
  return [
    { offset: endOf(last), length: 0, content: "," },
    { offset, length: 0, content: item },
  ];
}

function remove(layout: Layout, parent: Node, node: Node): Edit[] {
  const { text } = layout;
  const siblings = parent.children ?? [];
  const inside = text.slice(parent.offset + 1, endOf(parent) - 1);
  if (inside.trim().replace(/,$/, "").length === node.length) {
    return [{ offset: parent.offset + 1, length: inside.length, content: "" }];
  }
  const gap = text.slice(0, node.offset).trimEnd().length;
  // The line break before the item may be what ends a comment.
  const mayEndComment = text.slice(text.lastIndexOf("\n", gap - 1) + 1, gap).includes("//");
  const offset = mayEndComment && !/^,?[ \t]*[\r\n]/.test(text.slice(endOf(node))) ? node.offset : gap;
  const comma = commaAfter(layout, node) ?? commaAfter(layout, siblings[siblings.indexOf(node) - 1]);
  return [
    { offset, length: endOf(node) - offset, content: "" },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }]),
  ];
}

/** The smallest edit that mends the first difference, or none when the node is as wanted. */
function firstEdit(layout: Layout, node: Node, wanted: unknown): Edit[] | undefined {
  const present = plain(node);
  if (isDeepStrictEqual(present, wanted)) return undefined;
  const children = node.children ?? [];
  if (Array.isArray(present) && Array.isArray(wanted)) {
    const index = present.findIndex((item, at) => !isDeepStrictEqual(item, wanted[at]));
    const child = children[index];
    if (!child) return append(layout, node, "", wanted[present.length]);
    return present.length > wanted.length ? remove(layout, node, child) : firstEdit(layout, child, wanted[index]);
  }
  if (isTable(present) && isTable(wanted)) {
    const key = Object.keys({ ...present, ...wanted }).find((name) => !isDeepStrictEqual(present[name], wanted[name]));
    if (key === undefined) return undefined;
    const property = children.findLast((child) => child.children?.[0]?.value === key);
    const value = property?.children?.[1];
    if (!property || !value) return append(layout, node, `${JSON.stringify(key)}: `, wanted[key]);
    return key in wanted ? firstEdit(layout, value, wanted[key]) : remove(layout, node, property);
  }
  return [{ offset: node.offset, length: node.length, content: render(layout, wanted, indentAt(layout, node.offset)) }];
}

/** The text changed to hold the wanted value, with every other byte as it was. */
export function patchJsonc(original: string, wanted: Table): string {
  const newline = /\r\n?|\n/.exec(original)?.[0] ?? "\n";
  const step = /^([ \t]+)"/m.exec(original)?.[1] ?? "  ";
  let text = treeOf(original) ? original : `${original}${/(^|\n)$/.test(original) ? "" : newline}{}${newline}`;
  for (;;) {
    const tree = treeOf(text);
    const edits = tree && firstEdit({ text, newline, step }, tree, wanted);
    if (!edits) return text;
    text = applyEdits(text, edits);
  }
}
