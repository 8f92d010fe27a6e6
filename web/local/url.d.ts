/** What Vite makes of an import that ends in `?url`. */
declare const url: string;
export default url;
