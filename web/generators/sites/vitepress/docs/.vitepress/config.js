export default {
  title: "Shop",
  base: "/shop/",
  srcExclude: ["secret.md"],
  themeConfig: {
    search: { provider: "local" },
    sidebar: [
      { text: "Home", link: "/" },
      { text: "Selling the last lamp", link: "/stock" },
    ],
  },
  // The recipe goes here.
};
