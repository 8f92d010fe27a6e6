/** What Vite makes of an import that ends in `?url` or `?inline`. */
declare const text: string;
export default text;
