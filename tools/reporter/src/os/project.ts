import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { unlessGone } from "#files";

export interface Project {
  project?: string;
  branch?: string;
}

function repositoryAt(folder: string): Project | undefined {
  const dotGit = join(folder, ".git");
  const found = statSync(dotGit, { throwIfNoEntry: false });
  if (!found) return undefined;
  const gitDir = found.isFile() ? resolve(folder, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim()) : dotGit;
  const head = unlessGone(() => readFileSync(join(gitDir, "HEAD"), "utf8").trim()) ?? "";
  // A worktree goes by its repository's name, and its branch tells it apart.
  const repository = /^(.*?)(?:\/\.bare|\/?\.git)\/worktrees\//.exec(gitDir)?.[1] ?? folder;
  return {
    project: basename(repository),
    branch: /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? (head.slice(0, 7) || undefined),
  };
}

/** The project and branch of a folder, read from Git's files: running Git would cost more than the whole hook. */
export function projectOf(cwd: string, root: string = cwd): Project {
  for (let folder = resolve(cwd); folder !== dirname(folder); folder = dirname(folder)) {
    const project = repositoryAt(folder);
    if (project) return project;
  }
  return { project: basename(root) || undefined };
}
