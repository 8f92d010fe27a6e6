/** Everything below a folder, by path: kinds, modes, bytes and the targets of links. */
export async function treeOf(files, root) {
  const tree = {};
  for (const { name, folder } of await files.list(root)) {
    const path = `${root}/${name}`;
    const entry = tree[path] = await files.entry(path);
    if (entry.kind === "file") entry.hex = (await Array.fromAsync(files.chunks(path), (part) => part.toHex())).join("");
    if (folder) Object.assign(tree, await treeOf(files, path));
  }
  return tree;
}
