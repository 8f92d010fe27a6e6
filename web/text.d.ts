/** What Vite makes of an import that ends in `?url`, `?inline` or `?raw`. */
declare const text: string;
export default text;
