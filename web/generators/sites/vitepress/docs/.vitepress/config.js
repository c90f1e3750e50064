export default {
  title: "Shop",
  base: "/shop/",
  srcExclude: ["secret.md"],
  themeConfig: {
    search: { provider: "local" },
    sidebar: [
      { text: "Home", link: "/" },
      { text: "Every kind of fence", link: "/stock" },
    ],
  },
  // The recipe goes here.
};
