/** One commit of a repository, from which Runtree works out how to build and test it. */
export interface RepoFiles {
  /** Of its files, without those in its submodules. */
  paths: string[];
  /** A file's text, without a BOM. Undefined if there is no such file, or if it is larger than `maxBytes`. */
  read(path: string, maxBytes?: number): Promise<string | undefined>;
}
