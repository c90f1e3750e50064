// How the sites in sites/ differ. docs/generators.md has what each needs for Lockstep.

export interface Generator {
  /** Its section of the guide. */
  heading: string;
  folder: string;
  /** Where the guide's example goes, and any text that has to follow it. */
  home: [path: string, ending?: string];
  /** The folder that the generator writes. */
  output: string;
  /** The address of stock.md, and how many blocks of steps it has. */
  page: string;
  blocks: number;
  /** Whether secret.md is kept back in the generator's settings, which Lockstep does not read. */
  excludes?: true;
  /** Whether a link changes the page without loading one. */
  isOnePageApp?: true;
  /** Whether stock.md gives a block a title. */
  hasTitle?: true;
  /** Selects the second tab, where the generator has tabs. */
  secondTab?: string;
  /** Clicks that turn the page dark. */
  toDark: string[];
}

export const generators: Generator[] = [
  {
    heading: "Docusaurus",
    folder: "docusaurus",
    home: ["docs/index.md"],
    output: "build",
    page: "stock/",
    blocks: 6,
    isOnePageApp: true,
    hasTitle: true,
    secondTab: "[role=tab]:text('Second tab')",
    toDark: ["button[aria-label^='Switch between dark']"],
  },
  {
    heading: "VitePress",
    folder: "vitepress",
    home: ["docs/index.md"],
    output: "docs/.vitepress/dist",
    page: "stock.html",
    blocks: 6,
    excludes: true,
    isOnePageApp: true,
    secondTab: "label:text('Second tab')",
    toDark: [".VPNavBarAppearance button"],
  },
  {
    heading: "Sphinx with MyST",
    folder: "sphinx",
    home: ["docs/index.md", "```{toctree}\nstock\nfirst-example\n```\n"],
    output: "build",
    page: "stock.html",
    blocks: 6,
    excludes: true,
    hasTitle: true,
    secondTab: "label:text('Second tab')",
    toDark: [".theme-toggle-content button"],
  },
  {
    heading: "mdBook",
    folder: "mdbook",
    home: ["src/index.md"],
    output: "book",
    page: "stock.html",
    blocks: 4,
    excludes: true,
    toDark: ["#mdbook-theme-toggle", "#mdbook-theme-navy"],
  },
  {
    heading: "MkDocs Material",
    folder: "material",
    home: ["docs/index.md"],
    output: "site",
    page: "stock/",
    blocks: 6,
    excludes: true,
    isOnePageApp: true,
    hasTitle: true,
    secondTab: "label:has-text('Second tab')",
    toDark: ["label[title=Dark]"],
  },
  {
    heading: "Hugo",
    folder: "hugo",
    home: ["content/_index.md"],
    output: "public",
    page: "stock/",
    blocks: 4,
    toDark: ["button:text('Dark')"],
  },
];
