/**
 * Loads a module at its first use. Calls that share one `import()` go on together and in their order, so that the user
 * is asked about them at once; separate ones end whenever they do.
 */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return () =>
    loading ??= load().catch((error) => {
      loading = undefined;
      throw error;
    });
}
