export default {
  title: "Shop",
  url: "http://127.0.0.1",
  baseUrl: "/shop/",
  future: { v4: true, faster: true },
  presets: [["classic", { docs: { routeBasePath: "/" }, blog: false }]],
  // The recipe goes here.
};
