const products = [
  { id: "flour", name: "Bread flour, 2 kg", price: 4.5 },
  { id: "scraper", name: "Dough scraper", price: 3 },
  { id: "basket", name: "Proving basket", price: 14 },
  { id: "pot", name: "Cast-iron pot", price: 59 },
];
const cart = JSON.parse(sessionStorage.getItem("cart") ?? "{}");
for (const product of products) product.inCart = cart[product.id] ?? 0;
const total = () => products.reduce((sum, { price, inCart }) => sum + price * inCart, 0);

function draw() {
  const table = document.querySelector("#products");
  table.replaceChildren();
  for (const { name, price, inCart } of products) {
    const row = table.insertRow();
    for (const text of [name, `€${price.toFixed(2)}`, inCart]) row.insertCell().textContent = text;
  }
  document.querySelector("#total").value = `€${total().toFixed(2)}`;
}

document.querySelector("lambkin-agent").functions = {
  listProducts: { doc: "Gives {id, name, price, inCart}[].", risk: "read", run: () => products },
  addToCart: {
    doc: "Adds a product, and gives the new total.",
    // A model writes the arguments, so check them as you would a form's.
    run(id, quantity) {
      const product = products.find((product) => product.id === id);
      if (!product) throw new Error(`There is no product "${id}". See listProducts().`);
      if (!Number.isInteger(quantity) || quantity < 1) throw new Error("The quantity must be a whole number above 0.");
      cart[id] = product.inCart += quantity;
      sessionStorage.setItem("cart", JSON.stringify(cart));
      draw();
      return total();
    },
  },
};

draw();
